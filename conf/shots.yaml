shots:
  folder: outputs/shots  # where `shots` writes its pictures
  width: 1280  # px
  height: 720  # px
  only: null  # the pictures to take, such as [overview, port_air, port_eye]; null is all

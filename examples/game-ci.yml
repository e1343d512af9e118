# A GitHub Actions workflow for a game's repository: copy it to .github/workflows/world.yml.
#
# It expects worldbake as a submodule at tools/worldbake, the level's config in world/level.yaml (with
# `out: assets/world`), the built assets committed there, and the libraries' versions pinned in world/constraints.txt
# (`pip freeze --exclude worldbake`). Bytes repeat only on one platform, so build the committed assets on Linux too.
# Put `assets/world/** -text` in .gitattributes, `outputs/` in .gitignore, and an empty .gdignore in tools/.
name: world
on: [push, pull_request]

permissions:
  contents: read

jobs:
  world:
    runs-on: ubuntu-latest
    env:
      WORLDBAKE_HOME: ${{ github.workspace }}/outputs/home
    steps:
      - uses: actions/checkout@v6
        with:
          submodules: true
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - run: pip install ./tools/worldbake -c world/constraints.txt

      # Entries are found by content, so any earlier cache is safe to restore.
      - uses: actions/cache@v5
        with:
          path: |
            outputs/cache
            outputs/home
          key: worldbake-${{ runner.os }}-${{ github.sha }}
          restore-keys: worldbake-${{ runner.os }}-

      - name: Rebuild
        run: worldbake --config-dir world --config-name level out=outputs/rebuilt cache_size=1GB
      - uses: actions/upload-artifact@v6
        with:
          name: rebuilt-world
          path: outputs/rebuilt

      - name: Check that the committed assets are current
        run: worldbake check --config-dir world --config-name level

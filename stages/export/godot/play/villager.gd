extends CharacterBody3D
## Walks from door to door on the navigation mesh, while the camera is near.

const SPEED := 1.4  # m/s
const AWAKE := 150.0  # m from the camera
const PATIENCE := 3.0  # s without moving, after which it makes for another door

var visits := 0

var _doors: Array
var _door: int
var _agent := NavigationAgent3D.new()
var _chance := RandomNumberGenerator.new()
var _legs: Array[Node3D] = []
var _resting := 0.5
var _stuck := 0.0
var _walked := 0.0


func _init(doors: Array, radius: float, height: float, number: int) -> void:
	_doors = doors
	_chance.seed = number
	_door = _chance.randi() % doors.size()
	position = doors[_door]
	collision_layer = 0
	var shape := CollisionShape3D.new()
	shape.shape = CapsuleShape3D.new()
	shape.shape.radius = 0.75 * radius
	shape.shape.height = height
	shape.position.y = height / 2
	add_child(shape)
	# By default a search gives up after 4,096 polygons, and a long path ends short with no error.
	_agent.path_search_max_polygons = 0
	_agent.path_desired_distance = 0.6  # Over the mesh's tolerance, since height counts too.
	add_child(_agent)
	_dress(height)


func _physics_process(delta: float) -> void:
	var camera := get_viewport().get_camera_3d()
	visible = camera != null and camera.global_position.distance_to(global_position) < AWAKE
	if not visible:
		return
	var ahead := Vector3.ZERO
	if _resting > 0:
		_resting -= delta
		if _resting <= 0:
			_agent.target_position = get_parent().to_global(_another_door())
	elif _agent.is_navigation_finished() or _stuck > PATIENCE:
		visits += int(_agent.is_target_reached())
		_resting = _chance.randf_range(1, 4)
	else:
		ahead = ((_agent.get_next_path_position() - global_position) * Vector3(1, 0, 1)).normalized()
		rotation.y = lerp_angle(rotation.y, atan2(ahead.x, ahead.z), 8 * delta)
	velocity = ahead * SPEED + Vector3.UP * velocity.y + get_gravity() * delta
	move_and_slide()
	_stuck = _stuck + delta if ahead and get_real_velocity().length() < SPEED / 4 else 0.0
	_walked = _walked + SPEED * delta if ahead else 0.0
	_legs[0].rotation.x = 0.45 * sin(4.5 * _walked)
	_legs[1].rotation.x = -_legs[0].rotation.x


func _another_door() -> Vector3:
	_door = (_door + _chance.randi_range(1, _doors.size() - 1)) % _doors.size()
	return _doors[_door]


func _dress(height: float) -> void:
	var skin := Color("f0c8a0").darkened(0.6 * _chance.randf())
	_limb(self, Vector3(0.11, 0.42, 0.62) * height, Color.from_hsv(_chance.randf(), 0.55, 0.7))
	_limb(self, Vector3(0.065, 0.145, 0.9) * height, skin)
	for side in [-1, 1]:
		var hip := Node3D.new()
		hip.position = Vector3(0.05 * side, 0.48, 0) * height
		add_child(hip)
		_limb(hip, Vector3(0.045, 0.48, -0.24) * height, Color("3d3a40"))
		_legs.append(hip)


## `size` is its radius, its length and the height of its middle.
func _limb(parent: Node3D, size: Vector3, colour: Color) -> void:
	var limb := MeshInstance3D.new()
	limb.mesh = CapsuleMesh.new()
	limb.mesh.radial_segments = 10
	limb.mesh.rings = 3
	limb.mesh.radius = size.x
	limb.mesh.height = size.y
	limb.mesh.material = StandardMaterial3D.new()
	limb.mesh.material.albedo_color = colour
	limb.position.y = size.z
	parent.add_child(limb)

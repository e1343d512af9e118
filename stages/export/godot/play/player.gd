extends CharacterBody3D
## A first-person walker. It keeps to floor_max_angle, and unlike a stock body it climbs steps.
## It also gets into the car, and jumps from place to place.

@export var speed := 5.0
@export var step_height := 0.5
@export var jump_height := 0.91

const Places := preload("places.gd")
const RUN := 3.0
const RADIANS_PER_PIXEL := 0.0025
const LOST_AFTER := 15.0  # Seconds of falling.
const FAR := 2048.0  # Metres from the origin, past which physics in single precision starts to snag.
const ARM := 5.0  # Metres from the car within which E gets in.
const NOSE := 0.53  # Of a clear ball round the eyes, the nearest plane whose corners lie inside it.

var _falling := 0.0
var _driving := false
var _place := -1

@onready var _world: Node3D = $"../World"
@onready var _car: VehicleBody3D = $"../World/Car"


func _ready() -> void:
	_restart()
	Input.mouse_mode = Input.MOUSE_MODE_CAPTURED


func _restart() -> void:
	_place = -1
	_stand(_world.get_node("Markers/spawn").global_transform)


func _stand(pose: Transform3D) -> void:
	_set_driving(false)
	global_transform = pose
	rotate_y(PI)  # A marker faces its +z, and a camera its -z.
	position.y += 0.05
	velocity = Vector3.ZERO
	_falling = 0.0


## The car comes too, if a road for it is near.
func jump_by(places: int) -> void:
	if not Places.all():
		return
	_place = posmod(maxi(_place, 0) + places, Places.all().size())
	var place: Dictionary = Places.all()[_place]
	_stand(_world.global_transform * Places.pose(place))
	if place.car:
		_car.park(Places.pose(place.car))


func get_in_or_out() -> void:
	if not _driving:
		_set_driving(_is_by_the_car())
		return
	var heading := Basis(Vector3.UP, atan2(_car.global_basis.z.x, _car.global_basis.z.z))
	var roof := Transform3D(heading, _car.global_position + Vector3.UP * 0.9)
	for way_out in [heading.x * 1.6, heading.x * -1.6, Vector3.ZERO]:
		if not way_out or not test_move(roof, way_out):
			_stand(roof.translated(way_out))
			return


func _is_by_the_car() -> bool:
	return is_instance_valid(_car) and _car.global_position.distance_to(global_position) < ARM


func _set_driving(driving: bool) -> void:
	_driving = driving
	(_car.get_node("Arm/Camera") if driving else $Camera).make_current()
	if is_instance_valid(_car):
		_car.controls = Vector2.ZERO
		_car.handbrake = true


func _process(_delta: float) -> void:
	var keys := "WASD walk, Shift run, Space jump" + (", E gets in" if _is_by_the_car() else "")
	if _driving:
		keys = "WASD drive, Space brake, E gets out"
	var title: String = Places.all()[_place].title if _place >= 0 else ""
	$"../Help".text = "%s, Tab next place, R restart, Esc frees the mouse\n%s" % [keys, title]


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseMotion and Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		rotate_y(-event.relative.x * RADIANS_PER_PIXEL)
		$Camera.rotation.x = clampf($Camera.rotation.x - event.relative.y * RADIANS_PER_PIXEL, -1.5, 1.5)
	elif event is InputEventMouseButton:
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
	elif event.is_action_pressed("ui_cancel"):
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
	elif event is InputEventKey and event.pressed and not event.echo:
		match event.physical_keycode:
			KEY_TAB:
				jump_by(-1 if event.shift_pressed else 1)
			KEY_E:
				get_in_or_out()
			KEY_R:
				_restart()


func _held(key: Key) -> float:
	return float(Input.is_physical_key_pressed(key))


func _physics_process(delta: float) -> void:
	if position.abs()[position.abs().max_axis_index()] > FAR:
		var shift := position.snapped(Vector3.ONE * 256)
		_world.position -= shift
		position -= shift
		return  # Physics learns of the move before the next frame.
	var keys := Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down")
	keys += Vector2(_held(KEY_D) - _held(KEY_A), _held(KEY_S) - _held(KEY_W))
	if _driving:
		_car.controls = keys.clampf(-1, 1)
		_car.handbrake = _held(KEY_SPACE) > 0
		global_position = _car.global_position
		_falling = _falling + delta if _car.linear_velocity.y < -5 else 0.0
	else:
		_walk(keys, delta)
		_fit_near_plane()
	if _falling > LOST_AFTER:
		_restart()


func _walk(keys: Vector2, delta: float) -> void:
	var wish := global_basis * Vector3(keys.x, 0, keys.y).limit_length() * speed * lerpf(1, RUN, _held(KEY_SHIFT))
	var gravity: float = ProjectSettings.get_setting("physics/3d/default_gravity")
	velocity = Vector3(wish.x, velocity.y - gravity * delta, wish.z)
	if is_on_floor():
		velocity.y = sqrt(2 * gravity * jump_height) * _held(KEY_SPACE)
		if velocity.y == 0 and is_on_wall() and wish:
			_climb_step(wish.normalized())
	move_and_slide()
	_falling = 0.0 if is_on_floor() else _falling + delta


## The further the near plane, the further off the depth buffer can still tell a road from the ground under it.
func _fit_near_plane() -> void:
	var ball := PhysicsShapeQueryParameters3D.new()
	ball.shape = SphereShape3D.new()
	ball.shape.radius = 0.9 * $Camera.position.y
	ball.transform = $Camera.global_transform
	ball.collision_mask = collision_mask
	var is_clear := get_world_3d().direct_space_state.intersect_shape(ball, 1).is_empty()
	$Camera.near = NOSE * (ball.shape.radius if is_clear else $Shape.shape.radius)


## Go up, forward and down again, if that ends on a floor no higher than a step.
func _climb_step(ahead: Vector3) -> void:
	var lift := Vector3.UP * (step_height + 0.01)
	var stride: Vector3 = ahead * $Shape.shape.radius
	var raised := global_transform.translated(lift)
	if test_move(global_transform, lift) or test_move(raised, stride):
		return
	var landing := KinematicCollision3D.new()
	if not test_move(raised.translated(stride), -lift, landing) or landing.get_angle() > floor_max_angle:
		return
	if landing.get_position().y <= global_position.y + lift.y:
		global_position += lift + stride + landing.get_travel()

extends CharacterBody3D
## A first-person walker. It keeps to floor_max_angle, and unlike a stock body it climbs steps.

@export var speed := 5.0
@export var step_height := 0.5
@export var jump_height := 0.91

const RUN := 3.0
const RADIANS_PER_PIXEL := 0.0025
const LOST_AFTER := 15.0  # Seconds of falling.
const FAR := 2048.0  # Metres from the origin, past which physics in single precision starts to snag.

var _falling := 0.0

@onready var _world: Node3D = $"../World"


func _ready() -> void:
	_restart()
	Input.mouse_mode = Input.MOUSE_MODE_CAPTURED


func _restart() -> void:
	var spawn: Marker3D = _world.get_node("Markers/spawn")
	global_transform = spawn.global_transform
	rotate_y(PI)  # A marker faces its +z, and a camera its -z.
	position.y += 0.05
	velocity = Vector3.ZERO


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseMotion and Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		rotate_y(-event.relative.x * RADIANS_PER_PIXEL)
		$Camera.rotation.x = clampf($Camera.rotation.x - event.relative.y * RADIANS_PER_PIXEL, -1.5, 1.5)
	elif event is InputEventMouseButton:
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
	elif event.is_action_pressed("ui_cancel"):
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE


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
	var wish := global_basis * Vector3(keys.x, 0, keys.y).limit_length() * speed * lerpf(1, RUN, _held(KEY_SHIFT))
	var gravity: float = ProjectSettings.get_setting("physics/3d/default_gravity")
	velocity = Vector3(wish.x, velocity.y - gravity * delta, wish.z)
	if is_on_floor():
		velocity.y = sqrt(2 * gravity * jump_height) * _held(KEY_SPACE)
		if velocity.y == 0 and is_on_wall() and wish:
			_climb_step(wish.normalized())
	move_and_slide()
	_falling = 0.0 if is_on_floor() else _falling + delta
	if _held(KEY_R) or _falling > LOST_AFTER:
		_restart()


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

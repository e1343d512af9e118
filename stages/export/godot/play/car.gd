extends VehicleBody3D
## A car that faces its +z. It is removed where no road carries cars.

const Places := preload("places.gd")
const WHEELBASE := 2.4  # m
const TRACK := 1.6  # m
const WHEEL := 0.35  # m of radius
const POWER := 1800.0  # N a wheel
const BRAKES := 30.0
const TOP_SPEED := 25.0  # m/s
const LOCK := 0.7  # radians at a standstill
const HALF_LOCK := 7.0  # m/s at which it steers half as far

## Right and back, as the keys give them.
var controls := Vector2.ZERO
var handbrake := true


func _ready() -> void:
	var parked := Places.all().filter(func(place): return place.car)
	if not parked:
		queue_free()
		return
	mass = 1200
	collision_layer = 2
	can_sleep = false
	center_of_mass_mode = CENTER_OF_MASS_MODE_CUSTOM
	center_of_mass = Vector3(0, -0.15, 0)
	var hull := CollisionShape3D.new()
	hull.shape = BoxShape3D.new()
	hull.shape.size = Vector3(1.7, 0.9, 3.8)
	hull.position.y = 0.35
	add_child(hull)
	for corner in [Vector2(-1, -1), Vector2(1, -1), Vector2(-1, 1), Vector2(1, 1)]:
		var wheel := VehicleWheel3D.new()
		wheel.position = Vector3(corner.x * TRACK / 2, 0, corner.y * WHEELBASE / 2)
		wheel.wheel_radius = WHEEL
		wheel.suspension_stiffness = 50
		wheel.damping_compression = 2.5
		wheel.damping_relaxation = 3.5
		wheel.wheel_friction_slip = 2.5
		wheel.use_as_steering = corner.y > 0
		wheel.use_as_traction = true
		add_child(wheel)
	park(Places.pose(parked[0].car))


func park(pose: Transform3D) -> void:
	transform = pose.translated(Vector3.UP * 0.6)
	linear_velocity = Vector3.ZERO
	angular_velocity = Vector3.ZERO
	_follow(1.0)


func _physics_process(delta: float) -> void:
	var speed := linear_velocity.dot(global_basis.z)
	var is_slowing := controls.y * speed > 0.5
	engine_force = 0.0 if handbrake or is_slowing else -controls.y * POWER * (1 - absf(speed) / TOP_SPEED)
	brake = BRAKES if handbrake or is_slowing else 0.0 if controls.y else 1.0
	steering = move_toward(steering, -controls.x * LOCK / (1 + absf(speed) / HALF_LOCK), 2.5 * delta)
	if handbrake and linear_velocity.length() < 0.3:  # Brakes alone let it creep down a slope.
		linear_velocity *= Vector3.UP
	_follow(4 * delta)


## The camera stays level, and swings round behind.
func _follow(weight: float) -> void:
	var behind := atan2(-global_basis.z.x, -global_basis.z.z)
	$Arm.global_position = global_position + Vector3.UP * 1.6
	$Arm.rotation = Vector3(-0.2, lerp_angle($Arm.rotation.y, behind, weight), 0)

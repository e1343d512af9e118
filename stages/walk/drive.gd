extends SceneTree
## Drives a stock VehicleBody3D over each leg in the JSON file named on the command line, and prints how each went.
## The cars drive at once, and pass through each other.

const MASS := 1200.0  # kg
const WHEELBASE := 2.6  # m
const TRACK := 1.5  # m
const WHEEL := 0.35  # m of radius
const LOCK := 0.7  # radians
const POWER := 1800.0  # N a wheel
const LOOK := 4.5  # m ahead of the rear axle, at which it steers
const CORNERING := 1.5  # m/s² that it slows to in a bend
const CRAWL := 2.5  # m/s
const SETTLING := 30  # steps in which to land
const PATIENCE := 6.0  # s without passing a point
const SUNK := 1.0  # m under the line
const AT_ONCE := 64

var plan: Dictionary
var world: Node3D = load("res://world/world.tscn").instantiate()
var delta := 1.0 / Engine.physics_ticks_per_second
var results := []
var trips: Array[Trip] = []


class Trip:
	var number: int
	var car: VehicleBody3D
	var line: PackedVector3Array
	var room: float
	var next := 1
	var steps := -SETTLING
	var progressed := 0


func _initialize() -> void:
	plan = JSON.parse_string(FileAccess.get_file_as_string(OS.get_cmdline_user_args()[0]))
	world.position = -Vector3(plan.middle[0], plan.middle[1], plan.middle[2])
	root.add_child(world)
	await physics_frame
	while trips or results.size() < plan.legs.size():
		while trips.size() < AT_ONCE and results.size() < plan.legs.size():
			trips.append(begin(results.size()))
			results.append(null)
		await physics_frame
		trips = trips.filter(goes_on)
	var server := world.get_world_3d().direct_space_state.get_class()
	print("RESULT ", JSON.stringify({"server": server, "legs": results, "shifted": false}))
	quit()


func begin(number: int) -> Trip:
	var trip := Trip.new()
	trip.number = number
	trip.room = plan.legs[number].room
	for point in plan.legs[number].points:
		trip.line.append(Vector3(point[0], point[1], point[2]) + world.position)
	trip.car = stock_car()
	var ahead := trip.line[1] - trip.line[0]
	trip.car.transform = Transform3D(Basis.looking_at(ahead, Vector3.UP, true), trip.line[0] + Vector3.UP * 0.6)
	root.add_child(trip.car)
	return trip


func stock_car() -> VehicleBody3D:
	var car := VehicleBody3D.new()
	car.mass = MASS
	car.collision_layer = 2
	car.can_sleep = false
	var body := CollisionShape3D.new()
	body.shape = BoxShape3D.new()
	body.shape.size = Vector3(1.7, 0.9, 3.8)
	body.position.y = 0.35
	car.add_child(body)
	for corner in [Vector2(-1, -1), Vector2(1, -1), Vector2(-1, 1), Vector2(1, 1)]:
		var wheel := VehicleWheel3D.new()
		wheel.position = Vector3(corner.x * TRACK / 2, 0, corner.y * WHEELBASE / 2)
		wheel.wheel_radius = WHEEL
		wheel.suspension_stiffness = 50
		wheel.use_as_steering = corner.y > 0
		wheel.use_as_traction = true
		car.add_child(wheel)
	return car


func goes_on(trip: Trip) -> bool:
	var fault := drive(trip)
	if fault == "" and trip.next < trip.line.size():
		return true
	var at := trip.car.position - world.position
	var point := mini(trip.next, trip.line.size() - 1)
	results[trip.number] = {"fault": fault, "point": point, "at": [at.x, at.y, at.z], "seconds": trip.steps * delta, "against": []}
	trip.car.queue_free()
	return false


func plan_of(point: Vector3) -> Vector2:
	return Vector2(point.x, point.z)


func drive(trip: Trip) -> String:
	var car := trip.car
	var line := trip.line
	trip.steps += 1
	if trip.steps < 0:
		car.brake = 30
		return ""
	var here := plan_of(car.position)
	# A point is passed once the one after it is the nearer, so that a corner may be cut.
	while trip.next < line.size() and passed(line, trip.next, here):
		trip.next += 1
		trip.progressed = trip.steps
	if trip.next == line.size():
		return ""
	if (trip.steps - trip.progressed) * delta > PATIENCE:
		return "stopped"
	if car.basis.y.y < 0.7:
		return "overturned"
	if car.position.y < minf(line[trip.next - 1].y, line[trip.next].y) - SUNK:
		return "under"
	var nearest := Geometry2D.get_closest_point_to_segment(here, plan_of(line[trip.next - 1]), plan_of(line[trip.next]))
	if nearest.distance_to(here) > trip.room:
		return "strayed"

	var axle := car.position - car.basis.z * WHEELBASE / 2
	var aim := car.basis.inverse() * (toward(line, trip.next, axle, LOOK) - axle)
	car.steering = clampf(atan2(2 * WHEELBASE * aim.x, aim.x * aim.x + aim.z * aim.z), -LOCK, LOCK)
	var far := car.basis.inverse() * (toward(line, trip.next, axle, 3 * LOOK) - axle)
	var bend := maxf(2 * absf(far.x) / (far.x * far.x + far.z * far.z), absf(tan(car.steering)) / WHEELBASE)
	var wanted := clampf(sqrt(CORNERING / maxf(bend, 0.001)), CRAWL, plan.speed)
	var lack := wanted - car.linear_velocity.dot(car.basis.z)
	car.engine_force = clampf(lack, 0, 1) * POWER
	car.brake = clampf(-lack, 0, 1) * 30
	return ""


func passed(line: PackedVector3Array, index: int, here: Vector2) -> bool:
	var point := plan_of(line[index])
	if (here - point).dot(point - plan_of(line[index - 1])) >= 0:
		return true
	for later in range(index + 1, mini(index + 4, line.size())):
		if here.distance_to(plan_of(line[later])) < here.distance_to(point):
			return true
	return false


## The first point of the line from `index` on that is `reach` away, carried straight on past its end.
func toward(line: PackedVector3Array, index: int, from: Vector3, reach: float) -> Vector3:
	while index < line.size() - 1 and from.distance_to(line[index]) < reach:
		index += 1
	var heading := (line[index] - line[index - 1]).normalized()
	return line[index] + heading * (reach - from.distance_to(line[index]))

extends SceneTree
## Takes a stock CharacterBody3D over the legs in the JSON file named on the command line, and prints how each went.
## Nothing else in the world moves, so every step is taken within one physics frame.

const ARRIVED := 0.25  # m, in plan
const PROGRESS := 0.05  # m nearer the next point, within PATIENCE
const PATIENCE := 2.0  # s
const SUNK := 0.3  # m under the line between two points
const JUMPING := 4.0  # s at each parapet
const OFF_FOR := 8  # steps over no floor; one ray can slip down a seam
const SETTLING := 20  # steps in which to land at the start of a leg
const FAR := 2048.0  # m from the origin, past which single precision is too coarse for GodotPhysics3D

var plan: Dictionary
var world: Node3D = load("res://world/world.tscn").instantiate()
var shifted := false
var body := CharacterBody3D.new()
var space: PhysicsDirectSpaceState3D
var delta := 1.0 / Engine.physics_ticks_per_second
var gravity: float = ProjectSettings.get_setting("physics/3d/default_gravity")
var steps := 0
var off := 0
var stood := 0.0
var heading_for := 0


func _initialize() -> void:
	plan = JSON.parse_string(FileAccess.get_file_as_string(OS.get_cmdline_user_args()[0]))
	root.add_child(world)
	var shape := CollisionShape3D.new()
	shape.shape = CapsuleShape3D.new()
	shape.shape.radius = plan.radius
	shape.shape.height = plan.height
	shape.position.y = plan.height / 2
	body.add_child(shape)
	body.floor_max_angle = deg_to_rad(plan.slope_limit)
	root.add_child(body)
	await physics_frame
	await physics_frame
	space = body.get_world_3d().direct_space_state
	prepare()
	var legs: Array = plan.legs.map(attempt)
	print("RESULT ", JSON.stringify({"server": space.get_class(), "legs": legs, "shifted": shifted}))
	quit()


## For a script that extends this one, before anything has moved.
func prepare() -> void:
	pass


func attempt(leg: Dictionary) -> Dictionary:
	var points: Array = leg.points
	body.position = placed(points[0]) + Vector3.UP * 0.1
	keep_near_origin()
	body.velocity = Vector3.ZERO
	body.move_and_slide()
	stood = body.position.y
	for _wait in SETTLING:  # Setting off in mid-air down a ramp would be a leap.
		if not body.is_on_floor():
			step(Vector3.ZERO)
	steps = 0
	off = 0
	heading_for = 1
	var fault := jump(placed(points[0]), placed(points[1])) if leg.jump else walk(points, leg.floored)
	var at := body.position - world.position
	return {"fault": fault, "point": heading_for, "at": [at.x, at.y, at.z], "seconds": steps * delta, "against": touched()}


func placed(point: Array) -> Vector3:
	return Vector3(point[0] + world.position.x, point[1] + world.position.y, point[2] + world.position.z)


## Move the world and the character together, as any game must that is this large.
func keep_near_origin() -> void:
	if body.position.abs()[body.position.abs().max_axis_index()] <= FAR:
		return
	var shift := body.position.snapped(Vector3.ONE * 256)
	world.position -= shift
	body.position -= shift
	stood -= shift.y
	shifted = true
	for solid in world.find_children("*", "CollisionObject3D", true, false):
		solid.force_update_transform()


func flat(vector: Vector3) -> Vector3:
	return Vector3(vector.x, 0, vector.z)


func step(ahead: Vector3) -> void:
	body.velocity = ahead.normalized() * plan.speed + Vector3.UP * (body.velocity.y - gravity * delta)
	body.move_and_slide()
	steps += 1


func walk(points: Array, floored: bool) -> String:
	while heading_for < points.size():
		keep_near_origin()
		var from := placed(points[heading_for - 1])
		var to := placed(points[heading_for])
		var nearest := INF
		var progressed := steps
		while flat(to - body.position).length() > maxf(ARRIVED, plan.speed * delta):
			step(flat(to - body.position))
			var left := flat(to - body.position).length()
			if left < nearest - PROGRESS:
				nearest = left
				progressed = steps
			if (steps - progressed) * delta > PATIENCE:
				return "stopped"
			if body.is_on_floor():
				if stood - body.position.y > plan.drop:
					return "dropped"
				stood = body.position.y
				if stood < lerpf(to.y, from.y, minf(left / maxf(flat(to - from).length(), 0.01), 1)) - SUNK:
					return "under"
			if floored and has_left():
				return "left"
		heading_for += 1
	return ""


func jump(from: Vector3, to: Vector3) -> String:
	while steps * delta < JUMPING or not body.is_on_floor():
		var trying := steps * delta < JUMPING
		if trying and body.is_on_floor():
			body.velocity.y = sqrt(2 * gravity * plan.jump) + gravity * delta / 2  # Whole steps would fall short.
		step(flat(to - from) if trying else Vector3.ZERO)
		if has_left():
			return "left"
		if steps * delta > 2 * JUMPING:
			return "stopped"
	return ""


## Whether what lies straight below has for some steps been bare ground, the top of a wall, or nothing.
func has_left() -> bool:
	if off == 0 and steps % 4:
		return false
	var middle := body.position + Vector3.UP * float(plan.radius) + Vector3(0.02, 0, 0.03).rotated(Vector3.UP, steps)
	var ray := PhysicsRayQueryParameters3D.create(middle, middle + Vector3.DOWN * (plan.jump + 4), 1, [body.get_rid()])
	var hit := space.intersect_ray(ray)
	off = 0 if hit and shape_node(hit.collider, hit.shape).get_meta("tag", "floor") == "floor" else off + 1
	return off > OFF_FOR


func shape_node(collider: Object, index: int) -> Node:
	return collider.shape_owner_get_owner(collider.shape_find_owner(index)) if collider is CollisionObject3D else collider


## The nodes that the last step ran into, floors apart.
func touched() -> Array:
	var paths := {}
	for index in body.get_slide_collision_count():
		var slide := body.get_slide_collision(index)
		for contact in slide.get_collision_count():
			if slide.get_angle(contact) > body.floor_max_angle:
				var node := shape_node(slide.get_collider(contact), slide.get_collider_shape_index(contact))
				paths[str(root.get_path_to(node))] = true
	return paths.keys()

extends "walk.gd"
## Asks the navigation map for a path between the two points of each leg, and walks it.

const PASSED := 0.35  # m, in plan; a path turns nearer to a wall than a capsule can stand
const REACHED := 1.0  # m from the goal

var reached := {}  # Where the character stood after each run of points, since many paths begin alike.


func prepare() -> void:
	var query := NavigationPathQueryParameters3D.new()
	query.map = world.get_world_3d().navigation_map
	query.path_search_max_polygons = 0
	for leg in plan.legs:
		var found := NavigationPathQueryResult3D.new()
		query.navigation_layers = leg.layers
		query.start_position = placed(leg.points[0])
		query.target_position = placed(leg.points[1])
		NavigationServer3D.query_path(query, found)
		leg.path = found.path


func attempt(leg: Dictionary) -> Dictionary:
	var path: PackedVector3Array = leg.path
	var goal := placed(leg.points[1]) - world.position
	var at := path[-1] if path else placed(leg.points[0]) - world.position
	var fault := "lost"
	steps = 0
	if at.distance_to(goal) <= REACHED and (path[0] + world.position).distance_to(placed(leg.points[0])) <= REACHED:
		fault = follow(path, placed(leg.points[0]))
		at = body.position - world.position
		fault = "fell" if not fault and absf(at.y - goal.y) > REACHED else fault
	return {"fault": fault, "point": 1, "at": [at.x, at.y, at.z], "seconds": steps * delta, "against": touched()}


func follow(path: PackedVector3Array, start: Vector3) -> String:
	body.position = start + Vector3.UP * 0.1
	body.velocity = Vector3.ZERO
	var so_far := ""
	for point in path:
		so_far = (so_far + var_to_str(point)).md5_text()
		if so_far in reached:
			body.position = reached[so_far] + world.position
			continue
		keep_near_origin()
		var to := point + world.position
		var nearest := INF
		var progressed := steps
		while flat(to - body.position).length() > maxf(PASSED, plan.speed * delta):
			step(flat(to - body.position))
			if flat(to - body.position).length() < nearest - PROGRESS:
				nearest = flat(to - body.position).length()
				progressed = steps
			if (steps - progressed) * delta > PATIENCE:
				return "stopped"
		reached[so_far] = body.position - world.position
	return ""

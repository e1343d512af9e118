extends RefCounted
## Searches road_graph.json, which lies beside this script. Points are in the world scene's own space.
##
##     var roads = preload("res://world/road_graph.gd").new()
##     var line: PackedVector3Array = roads.drive(roads.nodes["port"], roads.nodes["fort"])

const ALIKE := 5.0  # m further than the nearest lane, within which another will do to set off or arrive on

## Where each place and junction is, by id.
var nodes := {}
## Each lane's entry in the file, by id.
var lanes := {}

var _on_foot := AStar3D.new()
var _by_car := AStar3D.new()
var _spans := {}  # The numbers of each lane's first and last points.


func _init() -> void:
	var graph: Dictionary = load(get_script().resource_path.get_base_dir().path_join("road_graph.json")).data
	for lane in graph.lanes:
		lanes[lane.id] = lane
		var first := _on_foot.get_point_count()
		_spans[lane.id] = Vector2i(first, first + lane.points.size() - 1)
		for search in [_on_foot, _by_car] if lane.cars else [_on_foot]:
			for index in lane.points.size():
				search.add_point(first + index, _vector(lane.points[index]))
				if index:
					search.connect_points(first + index - 1, first + index, false)
	var leaving := {}
	for node in graph.nodes:
		nodes[node.id] = _vector(node.at)
		leaving[node.id] = node.lanes
	for lane in graph.lanes:
		for next in leaving[lane.to]:
			_on_foot.connect_points(_spans[lane.id].y, _spans[next].x, false)
		for next in lane.next:
			_by_car.connect_points(_spans[lane.id].y, _spans[next].x, false)


## The shortest way along lanes for cars, between those nearest to two points. It is empty if there is none.
func drive(from: Vector3, to: Vector3) -> PackedVector3Array:
	return _shortest(_by_car, from, to)


## The same, along roads of every class.
func walk(from: Vector3, to: Vector3) -> PackedVector3Array:
	return _shortest(_on_foot, from, to)


func _shortest(search: AStar3D, from: Vector3, to: Vector3) -> PackedVector3Array:
	var best := PackedVector3Array()
	var least := INF
	var ends := _near(search, to)
	for start in _near(search, from):
		for end in ends:
			var line := search.get_point_path(start, end)
			var length := 0.0
			for index in range(1, line.size()):
				length += line[index - 1].distance_to(line[index])
			if line and length < least:
				best = line
				least = length
	return best


## The nearest point of each lane that is about as near as any, since the very nearest may lead the wrong way.
func _near(search: AStar3D, point: Vector3) -> Array[int]:
	var found: Array[int] = []
	if search.get_point_count() == 0:
		return found
	var reach := search.get_point_position(search.get_closest_point(point)).distance_to(point) + ALIKE
	for span in _spans.values():
		var nearest := -1
		var least := reach
		for number in range(span.x, span.y + 1) if search.has_point(span.x) else []:
			if search.get_point_position(number).distance_to(point) < least:
				least = search.get_point_position(number).distance_to(point)
				nearest = number
		if nearest >= 0:
			found.append(nearest)
	return found


func _vector(point: Array) -> Vector3:
	return Vector3(point[0], point[1], point[2])

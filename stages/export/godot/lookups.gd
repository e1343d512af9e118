extends RefCounted
## Reads the city's plan, floods, lanes and spawns from the files beside this script.
##
##     var city = preload("res://world/city/lookups.gd").new()
##     var target = city.aim_point("centre", "drive", car.position)
##
## Points are in the frame of city.tscn: use the City node's to_local() and to_global() if it has been moved.

enum Kind { ROAD, PAVEMENT, PARK, BUILDING }

var size: Vector2i
var tile: float

var _plan: Dictionary
var _cells: PackedByteArray
var _unpacked := {}


func _init() -> void:
	_plan = _read("plan.json")
	size = Vector2i(int(_plan.width), int(_plan.height))
	tile = _plan.tile
	_cells = _bytes(_plan.cells)


func destinations() -> Array:
	return _plan.floods.keys()


## The cell under a point, or the nearest one if the point is outside the city.
func cell_at(point: Vector3) -> Vector2i:
	return _inside(Vector2i(floori(point.x / tile), floori(point.z / tile)))


func centre_of(cell: Vector2i) -> Vector3:
	return Vector3((cell.x + 0.5) * tile, 0.0, (cell.y + 0.5) * tile)


func kind(cell: Vector2i) -> int:
	return mini(_cells[_index(cell)], Kind.BUILDING)


func goal(destination: String, mover: String) -> Vector2i:
	var cell: Array = _plan.floods[destination][mover].goal
	return Vector2i(int(cell[0]), int(cell[1]))


## Steps to the destination, or -1 off the mover's network.
func distance(destination: String, mover: String, cell: Vector2i) -> int:
	var steps: PackedByteArray = _arrays(_plan.floods[destination][mover].file).distance
	if _inside(cell) != cell:
		return -1
	if steps.size() == 2 * _cells.size():
		return steps.decode_s16(2 * _index(cell))
	return steps.decode_s32(4 * _index(cell))


## The cell to head for: some way downhill, or back to the network. At the goal, the goal.
func aim(destination: String, mover: String, cell: Vector2i) -> Vector2i:
	var aims: PackedByteArray = _arrays(_plan.floods[destination][mover].file).aim
	var at := 2 * _index(cell)
	return _inside(cell) + Vector2i(aims.decode_s8(at), aims.decode_s8(at + 1))


## The point to head for from a mover's middle, at the mover's own height.
func aim_point(destination: String, mover: String, point: Vector3) -> Vector3:
	var to_middle: Vector3 = Vector3(1, 0, 1) * (_plan.movers[mover].width - 1) * tile / 2
	return centre_of(aim(destination, mover, cell_at(point - to_middle))) + to_middle + Vector3.UP * point.y


## The nearest street: its `direction` (+x or +z), a point on its `centre` line, its lanes' `count` a side and their
## `lane_width`, and whether the cell is in a `junction`.
func street(cell: Vector2i) -> Dictionary:
	var lanes := _arrays("lanes.json")
	var at := _index(cell)
	return {
		"direction": Vector3.BACK if lanes.direction[at] else Vector3.RIGHT,
		"centre": Vector3(lanes.centre.decode_float(8 * at), 0.0, lanes.centre.decode_float(8 * at + 4)),
		"count": lanes.count.decode_s16(2 * at),
		"lane_width": lanes.lane_width.decode_float(4 * at),
		"junction": lanes.junction[at] != 0,
	}


## The middle of a lane of the nearest street, for a car that travels toward `heading`. Lane 0 is the innermost.
func lane_point(point: Vector3, heading: Vector3, lane := 0) -> Vector3:
	var near := street(cell_at(point))
	var forward: Vector3 = near.direction * (1.0 if heading.dot(near.direction) >= 0.0 else -1.0)
	var offset: float = (mini(lane, near.count - 1) + 0.5) * near.lane_width * _plan.hand
	return near.centre + forward.cross(Vector3.UP) * offset + Vector3.UP * point.y


## Every car and person, as its `type`, `position` at road level, and `heading`.
func spawns() -> Array:
	var found := []
	for spawn in _read("spawns.json").spawns:
		found.append({
			"type": spawn.type,
			"position": Vector3(spawn.at[0], 0.0, spawn.at[1]),
			"heading": Vector3(spawn.heading[0], 0.0, spawn.heading[1]),
		})
	return found


func _inside(cell: Vector2i) -> Vector2i:
	return cell.clamp(Vector2i.ZERO, size - Vector2i.ONE)


func _index(cell: Vector2i) -> int:
	var inside := _inside(cell)
	return inside.y * size.x + inside.x


func _read(file: String) -> Dictionary:
	return load(get_script().resource_path.get_base_dir().path_join(file)).data


func _bytes(packed: Dictionary) -> PackedByteArray:
	return Marshalls.base64_to_raw(packed.data).decompress(int(packed.bytes), FileAccess.COMPRESSION_DEFLATE)


func _arrays(file: String) -> Dictionary:
	if file not in _unpacked:
		var document := _read(file)
		_unpacked[file] = {}
		for key in document:
			if document[key] is Dictionary:
				_unpacked[file][key] = _bytes(document[key])
	return _unpacked[file]

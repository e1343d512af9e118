## The places of places.json. Each has a `title`, a spot to stand on, perhaps one for the `car`, and its `doors`.


static func all() -> Array:
	return preload("places.json").data


static func point(numbers: Array) -> Vector3:
	return Vector3(numbers[0], numbers[1], numbers[2])


## A spot's place in the world, facing its +z.
static func pose(spot: Dictionary) -> Transform3D:
	return Transform3D(Basis(Vector3.UP, spot.yaw), point(spot.at))

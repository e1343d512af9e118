extends SceneTree
## Bakes each square of squares.json from its faces in source.bin, writes the triangles to baked.bin, and prints how
## many each square has.


func _initialize() -> void:
	var source := FileAccess.open("res://source.bin", FileAccess.READ)
	var baked := FileAccess.open("res://baked.bin", FileAccess.WRITE)
	var counts := []
	for square in JSON.parse_string(FileAccess.get_file_as_string("res://squares.json")):
		var mesh := NavigationMesh.new()
		for property in square.mesh:
			mesh.set(property, square.mesh[property])
		var corner := Vector3(-square.border, 0, -square.border)
		mesh.filter_baking_aabb = AABB(corner, Vector3(square.side, square.tall, square.side))
		var geometry := NavigationMeshSourceGeometryData3D.new()
		geometry.set_vertices(source.get_buffer(36 * int(square.faces)).to_float32_array())
		geometry.set_indices(PackedInt32Array(range(3 * int(square.faces))))
		NavigationServer3D.bake_from_source_geometry_data(mesh, geometry)
		var vertices := mesh.get_vertices()
		var corners := PackedVector3Array()
		for polygon in mesh.get_polygon_count():
			for index in mesh.get_polygon(polygon):
				corners.append(vertices[index] + Vector3.DOWN * mesh.cell_height)  # Recast lifts it by as much.
		baked.store_buffer(corners.to_byte_array())
		counts.append(mesh.get_polygon_count())
	baked.close()
	print("RESULT ", JSON.stringify(counts))
	quit()

extends SceneTree
## Draws play.tscn from each camera in the JSON file named on the command line, saves the pictures beside that file,
## and prints the draw calls and triangles of each.

const SETTLING := 20  # frames in which the car lands
const HAZE := 0.1  # the most that fog hides of what a camera in the air looks at


func _initialize() -> void:
	var path := OS.get_cmdline_user_args()[0]
	var plan: Dictionary = JSON.parse_string(FileAccess.get_file_as_string(path))
	RenderingServer.render_loop_enabled = false  # A frame may take seconds, so only the pictures are drawn.
	var play: Node3D = load("res://play.tscn").instantiate()
	var camera := Camera3D.new()
	camera.far = play.get_node("Player/Camera").far
	play.get_node("Player").free()
	play.get_node("Help").free()
	var film := SubViewport.new()
	film.size = Vector2i(plan.size[0], plan.size[1])
	film.msaa_3d = ProjectSettings.get_setting("rendering/anti_aliasing/quality/msaa_3d")
	film.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	film.add_child(play)
	film.add_child(camera)
	root.disable_3d = true
	root.add_child(film)
	for _frame in SETTLING:
		await process_frame
	camera.make_current()
	var sun: DirectionalLight3D = play.get_node("Sun")
	var shadows := sun.directional_shadow_max_distance
	var weather: Environment = play.get_node("Sky").environment
	var fog := weather.fog_density
	var counts := []
	for shot in plan.cameras:
		camera.look_at_from_position(point(shot.eye), point(shot.target))
		camera.fov = shot.fov
		camera.near = shot.near
		camera.far = maxf(camera.far, 20 * shot.near)
		sun.directional_shadow_max_distance = 2 * shot.distance if shot.distance else shadows
		weather.fog_density = minf(fog, HAZE / shot.distance) if shot.distance else fog
		await process_frame
		await process_frame
		RenderingServer.force_draw(false)
		film.get_texture().get_image().save_png(path.get_base_dir().path_join("%d.png" % counts.size()))
		counts.append([
			RenderingServer.get_rendering_info(RenderingServer.RENDERING_INFO_TOTAL_DRAW_CALLS_IN_FRAME),
			RenderingServer.get_rendering_info(RenderingServer.RENDERING_INFO_TOTAL_PRIMITIVES_IN_FRAME),
		])
	print("RESULT ", JSON.stringify(counts))
	quit()


func point(numbers: Array) -> Vector3:
	return Vector3(numbers[0], numbers[1], numbers[2])

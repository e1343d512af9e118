shader_type spatial;
render_mode depth_draw_always;

uniform vec3 zenith : source_color;
uniform vec3 haze : source_color;
uniform vec3 shallow : source_color = vec3(0.25, 0.56, 0.58);
uniform vec3 deep : source_color = vec3(0.13, 0.36, 0.52);
uniform sampler2D noise : hint_normal, repeat_enable, filter_linear_mipmap;
uniform sampler2D depths : hint_depth_texture;

varying vec2 plan;
varying float fall;

void vertex() {
	plan = VERTEX.xz;
	fall = length(NORMAL.xz);
}

void fragment() {
	vec3 up = NORMAL;
	vec2 lean = texture(noise, plan / 17.0 + TIME * vec2(0.02, 0.011)).xy;
	lean += texture(noise, plan.yx / 61.0 - TIME * vec2(0.006, 0.009)).xy - 1.0;
	NORMAL = normalize(NORMAL + mat3(VIEW_MATRIX) * vec3(lean.x, 0.0, lean.y) * 0.6);

	vec3 behind = vec3(SCREEN_UV * 2.0 - 1.0, texture(depths, SCREEN_UV).r);
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	behind.z = behind.z * 2.0 - 1.0;
#endif
	vec4 bed = INV_PROJECTION_MATRIX * vec4(behind, 1.0);
	float depth = dot(up, VERTEX - bed.xyz / bed.w);  // Square to the surface, since a river may be seen from below its level.
	depth = mix(depth, 10.0, smoothstep(800.0, 2400.0, -VERTEX.z));  // Far off, the depth buffer is too coarse.

	float mirrored = pow(1.0 - max(dot(NORMAL, VIEW), 0.0), 5.0);
	ALBEDO = mix(mix(shallow, deep, smoothstep(0.0, 3.5, depth)), mix(zenith, haze, mirrored), 0.7 * mirrored);
	ALPHA = smoothstep(-0.25, 0.9, depth);

	// White water, where a river is steep. Its UVs run across and downstream.
	float streaks = texture(noise, vec2(UV.x / 11.0, UV.y / 60.0 - TIME * 0.06)).x;
	float foam = smoothstep(0.08, 0.6, fall) * smoothstep(0.3, 0.62, streaks) * smoothstep(0.0, 0.3, depth);
	ALBEDO = mix(ALBEDO, vec3(0.9), foam);
	ALPHA = max(ALPHA, foam);
	ROUGHNESS = mix(0.12, 0.6, smoothstep(0.02, 0.2, fall));
}

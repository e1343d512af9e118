shader_type sky;

uniform vec3 zenith : source_color;
uniform vec3 haze : source_color;
uniform sampler2D noise : repeat_enable, filter_linear;

void sky() {
	float up = max(EYEDIR.y, 0.0);
	COLOR = mix(zenith, haze, pow(1.0 - up, 4.0));
	float sun = max(dot(EYEDIR, LIGHT0_DIRECTION), 0.0);
	COLOR += LIGHT0_COLOR * (0.18 * pow(sun, 24.0) + smoothstep(0.9994, 0.9997, sun));
	vec2 overhead = EYEDIR.xz / (up + 0.12);
	float thick = 0.75 * texture(noise, overhead * 0.09).r + 0.25 * texture(noise, overhead * 0.37).r;
	vec3 cloud = mix(vec3(1.0), haze, smoothstep(0.62, 0.9, thick));
	COLOR = mix(COLOR, cloud, smoothstep(0.54, 0.7, thick) * smoothstep(0.02, 0.2, up));
}

extends Node3D
## A few villagers for each place that has doors to walk between.

const Places := preload("places.gd")
const Villager := preload("villager.gd")
const DOORS_EACH := 5
const MOST := 8  # to a place

@export var radius := 0.4
@export var height := 1.8
@export var slope_limit := 42.0


func _ready() -> void:
	for place in Places.all():
		if place.doors.size() < 2:
			continue
		for _each in clampi(ceili(place.doors.size() / float(DOORS_EACH)), 2, MOST):
			var villager := Villager.new(place.doors.map(Places.point), radius, height, get_child_count())
			villager.floor_max_angle = deg_to_rad(slope_limit)
			add_child(villager)

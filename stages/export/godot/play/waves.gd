extends Node
## Gives the world's water a material that moves.

@export var material: Material


func _ready() -> void:
	for surface in $"../World/Water".get_children():
		surface.material_override = material

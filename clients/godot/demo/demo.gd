extends Node3D
## A sun that follows the world's clock. The minimap's text, and whether it shows, need no code:
## they are signals that the scene connects.

@onready var _clock: ShichenClock = $ShichenClock
@onready var _sun: DirectionalLight3D = $Sun
@onready var _sky: WorldEnvironment = $Sky
@onready var _hand: Node2D = %Hand
@onready var _date: Label = %Date
@onready var _status: Label = $Status


func _process(_delta: float) -> void:
	var now := _clock.now
	if not now:
		return
	# By night, the same light is the moon. Each rises in the east and sets in the west.
	var pitch := maxf(now.sun_pitch_degrees, now.moon_pitch_degrees)
	var turn := now.phase if now.sun_pitch_degrees > 0 else now.phase + 0.5
	_sun.rotation = Vector3(-deg_to_rad(pitch), -turn * TAU, 0)
	_sun.light_color = Color.CORNSILK.lerp(Color.CORNFLOWER_BLUE, now.dn_factor)
	_sun.light_energy = lerpf(1.0, 0.4, now.dn_factor)
	_sky.environment.background_energy_multiplier = lerpf(1.0, 0.25, now.dn_factor)
	_hand.rotation = now.phase * TAU


func _on_date_changed(date: ShichenReading.Date) -> void:
	_date.text = date.text if date else ""


func _on_state_changed(_state: ShichenClock.State, reason: String) -> void:
	_status.text = reason

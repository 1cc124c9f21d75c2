extends Node
## What all tests share. A failed check is an error in Godot's output, as a script's error is,
## and .ci/godot fails on either.

const Daemon := preload("daemon.gd")
const Fields := preload("res://addons/shichen/fields.gd")
const Follower := preload("res://addons/shichen/follower.gd")
const Instant := preload("res://addons/shichen/instant.gd")
const Plan := preload("res://addons/shichen/plan.gd")

var repository := OS.get_environment("SHICHEN_REPOSITORY")
var checks := 0
## Says which case a failed check is about.
var context := ""


func check(is_right: bool, what: String) -> void:
	checks += 1
	if not is_right:
		push_error("%s: %s" % [context, what])


func same(actual: Variant, expected: Variant, what: String) -> void:
	var is_equal: bool = actual == expected
	check(is_equal, "%s is %s, and not %s" % [what, actual, expected])


func near(actual: float, expected: float, margin: float, what: String) -> void:
	var is_near := actual == expected or absf(actual - expected) <= margin
	check(is_near, "%s is %s, and not %s" % [what, actual, expected])


func until(what: String, condition: Callable) -> void:
	var deadline := Time.get_ticks_msec() + 30_000
	while not condition.call() and Time.get_ticks_msec() < deadline:
		await get_tree().process_frame
	check(Time.get_ticks_msec() < deadline, "gave up waiting until " + what)


func serve(config: String) -> Daemon:
	var daemon := Daemon.new()
	add_child(daemon)
	daemon.write("shichen.toml", config)
	await daemon.start()
	return daemon


static func timestamp(usec: int) -> String:
	var whole := Time.get_datetime_string_from_unix_time(Instant.floor_div(usec, 1_000_000))
	return "%s.%06dZ" % [whole, posmod(usec, 1_000_000)]


## Reads the answer of /v1/plan.
static func plan_of(answer: Fields) -> Plan:
	var forecast: Plan.Forecast = null
	if answer.has("forecast"):
		forecast = Plan.Forecast.new(answer.message("forecast"))
	return Plan.new(answer.message("plan"), Plan.Labels.new(answer.message("labels")), forecast)


static func read_at(plan: Plan, usec: int) -> ShichenReading:
	return ShichenReading.new(plan, usec, plan.game_time(usec))

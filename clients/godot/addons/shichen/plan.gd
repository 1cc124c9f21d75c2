extends RefCounted
## A plan with its labels and forecast: all that is needed to compute a world's clock.

const Fields := preload("fields.gd")
const Forecast := preload("forecast.gd")
const Instant := preload("instant.gd")
const Leg := preload("leg.gd")

var labels: Labels
var forecast := Forecast.empty
var daylight: Forecast.Daylight
## The legs say nothing of earlier server times.
var start_usec := Instant.LONG_PAST
var sent_usec: int
var slew_nanos: int
var step_id: String
var jump_id: String
var revision: String
## The legs as they came, to tell whether another plan has the same.
var legs_json: Array

var _legs: Array[Leg] = []


func _init(fields: Fields, last_labels: Labels, last_forecast: Forecast) -> void:
	labels = last_labels
	fields.require(labels and labels.id == fields.id("labelsId"), "labelsId")
	if fields.id("forecastId") != "0":
		forecast = last_forecast
		fields.require(forecast and forecast.id == fields.id("forecastId"), "forecastId")
	daylight = Forecast.Daylight.new(fields.message("daylight"))
	sent_usec = fields.time("serverTime").to_usec()
	if fields.has("startTime"):
		start_usec = fields.time("startTime").to_usec()
	slew_nanos = fields.integer("slewNanos")
	step_id = fields.id("stepId")
	jump_id = fields.id("jumpId")
	revision = fields.id("revision")
	legs_json = fields.list("legs")
	fields.require(not legs_json.is_empty(), "legs")
	for message in fields.messages("legs"):
		var leg := Leg.new(message)
		fields.require(message.has("startTime") != _legs.is_empty(), "legs")
		fields.require(_legs.is_empty() or leg.start_usec >= _legs[-1].start_usec, "legs")
		_legs.append(leg)


func leg_at(usec: int) -> Leg:
	var i := _legs.size() - 1
	while i > 0 and _legs[i].start_usec > usec:
		i -= 1
	return _legs[i]


func game_time(usec: int) -> Instant:
	return leg_at(usec).game_time(usec)


## Returns the first server time at which the legs have reached [param goal]. That may be
## [constant Instant.NEVER], or [constant Instant.LONG_PAST] if they stand there from the first.
func usec_of(goal: Instant) -> int:
	for i in _legs.size():
		var usec := maxi(_legs[i].usec_of(goal), _legs[i].start_usec)
		if i + 1 == _legs.size() or usec < _legs[i + 1].start_usec:
			return usec
	return Instant.NEVER


## Like [method usec_of] for a game minute, but -1 for a time of which the plan says nothing.
func find_time(day: int, hour: int, minute: int) -> int:
	var is_time := hour >= 0 and hour < 24 and minute >= 0 and minute < 60
	if not is_time or day < -Instant.MAX_DAY or day > Instant.MAX_DAY:
		return -1
	var usec := usec_of(Instant.new((day * 24 + hour) * 60 + minute, 0))
	return usec if usec >= maxi(start_usec, 0) and usec != Instant.NEVER else -1


## The minimap texts of a whole game day.
class Labels:
	var id: String
	var branch_names: PackedStringArray

	var _start_minutes := PackedInt64Array()
	var _texts: Array[PackedStringArray] = []

	func _init(fields: Fields) -> void:
		id = fields.id("id")
		branch_names = fields.texts("branchNames")
		fields.require(branch_names.size() == 12, "branchNames")
		for label in fields.messages("labels"):
			var minute := label.minute_of_day("startMinute")
			fields.require(minute > _start_minutes[-1] if _texts else minute == 0, "startMinute")
			_start_minutes.append(minute)
			_texts.append(label.texts("texts"))
			fields.require(_texts[-1].size() in [1, 4], "texts")
		fields.require(not _texts.is_empty(), "labels")

	func text(minute: int, period: int) -> String:
		var texts := _texts[_start_minutes.bsearch(minute, false) - 1]
		return texts[period % texts.size()]

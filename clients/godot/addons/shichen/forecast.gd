extends RefCounted
## What comes in a world: its dates, phases, weather and events, as values to look up.

const Fields := preload("fields.gd")
const Forecast := preload("forecast.gd")
const Instant := preload("instant.gd")

## Stands in where nothing is known.
static var empty := Forecast.new(Fields.new({}))

var id: String
## Each of these is in order of name.
var cycles: Dictionary[String, Cycle] = {}
var regions: Dictionary[String, Region] = {}
var events: Dictionary[String, Event] = {}

var _first_day: int
var _reach: Array[Instants] = []
var _dates: Array[ShichenReading.Date] = []
var _daylights: Array[Daylight] = []


func _init(fields: Fields) -> void:
	id = fields.id("id")
	_first_day = fields.integer("firstDay", -Instant.MAX_DAY, Instant.MAX_DAY)
	for pair in fields.messages("reach"):
		_reach.append(Instants.new(pair, _first_day))
		fields.require(_reach[-1].size() == 2, "reach")
	fields.require(_reach.size() in [1, 2], "reach")

	# The days count names from 1, and 0 stands for none.
	var names: Array[ShichenReading.Named] = [null]
	for message in fields.messages("names"):
		names.append(ShichenReading.Named.new(message))
	for day in fields.messages("days"):
		_dates.append(ShichenReading.Date.new(day, names))
		_daylights.append(Daylight.new(day.message("daylight")) if day.has("daylight") else null)

	for message in fields.messages("cycles"):
		cycles[message.text("cycle")] = Cycle.new(message, _first_day)
	for message in fields.messages("weather"):
		regions[message.text("region")] = Region.new(message, _first_day)
	for message in fields.messages("events"):
		var event := Event.new(message, _first_day)
		events[event.named.name] = event
	_require_order(fields, "cycles", cycles.keys())
	_require_order(fields, "weather", regions.keys())
	_require_order(fields, "events", events.keys())


func reaches(moment: Moment) -> bool:
	for pair in _reach:
		if pair.passed(moment) != 1:
			return false
	return true


func date(day: int) -> ShichenReading.Date:
	var i := day - _first_day
	return _dates[i] if i >= 0 and i < _dates.size() else null


## Returns null if the plan's daylight holds.
func daylight(day: int) -> Daylight:
	return _daylights[clampi(day - _first_day, 0, _daylights.size() - 1)] if _daylights else null


# Godot compares strings by code point, which is the order of their UTF-8 bytes too.
static func _require_order(fields: Fields, key: String, names: Array[String]) -> void:
	fields.require(names.size() == fields.list(key).size(), key)
	for i in range(1, names.size()):
		fields.require(names[i - 1] < names[i], key)


## A time on both clocks.
class Moment:
	var server: Instant
	var game: Instant

	func _init(server_time: Instant, game_time: Instant) -> void:
		server = server_time
		game = game_time


## When the light changes, in game minutes since midnight.
class Daylight:
	var dawn_start: int
	var dawn_end: int
	var dusk_start: int
	var dusk_end: int
	var sunrise: int
	var sunset: int

	func _init(fields: Fields) -> void:
		dawn_start = fields.minute_of_day("dawnStart")
		dawn_end = fields.minute_of_day("dawnEnd")
		dusk_start = fields.minute_of_day("duskStart")
		dusk_end = fields.minute_of_day("duskEnd")
		sunrise = fields.integer("sunrise", 0, 719)
		sunset = fields.integer("sunset", 721, 1439)


## Instants in order, all in game time or all in server time.
class Instants:
	const MAX_MINUTES := 1_000_000_000_000_000

	var is_server_time: bool

	var _origin: int
	var _minutes: PackedInt64Array
	var _nanos: PackedInt64Array

	func _init(fields: Fields, first_day: int) -> void:
		is_server_time = fields.flag("isServerTime")
		_origin = 0 if is_server_time else first_day * Instant.MINUTES_PER_DAY
		_minutes = fields.integers("minutes", -MAX_MINUTES, MAX_MINUTES)
		_nanos = fields.integers("nanos", 0, Instant.NANOS_PER_MINUTE - 1)
		fields.require(_nanos.is_empty() or _nanos.size() == size(), "nanos")
		_nanos.resize(size())
		for i in range(1, size()):
			if _minutes[i] <= _minutes[i - 1]:
				fields.require(step_to(i) >= 0, "minutes")

	func size() -> int:
		return _minutes.size()

	func at(i: int) -> Instant:
		return Instant.new(_origin + _minutes[i], _nanos[i])

	## Returns a number with the sign of the time from the instant before to this one.
	func step_to(i: int) -> int:
		var minutes := _minutes[i] - _minutes[i - 1]
		return minutes if minutes else _nanos[i] - _nanos[i - 1]

	func now(moment: Moment) -> Instant:
		return moment.server if is_server_time else moment.game

	## Counts the instants at or before the moment.
	func passed(moment: Moment) -> int:
		var time := now(moment)
		var minute := time.minutes - _origin
		var count := _minutes.bsearch(minute, false)
		while count > 0 and _minutes[count - 1] == minute and _nanos[count - 1] > time.nanos:
			count -= 1
		return count

	## Returns the place of the last instant that has passed, or else of the first.
	func current(moment: Moment) -> int:
		return maxi(passed(moment) - 1, 0)


## Something that has one of several names at any time.
class Track:
	var changes: Instants

	var _names: Array[ShichenReading.Named] = []
	var _numbers: PackedInt64Array

	func _init(fields: Fields, first_day: int) -> void:
		changes = Instants.new(fields.message("changes"), first_day)
		for message in fields.messages("names"):
			_names.append(ShichenReading.Named.new(message))
		_numbers = fields.integers("numbers", 1, _names.size())
		fields.require(changes.size() > 0 and changes.size() == _numbers.size(), "numbers")

	func named(change: int) -> ShichenReading.Named:
		return _names[_numbers[change] - 1]


class Cycle:
	const LAST_BELOW_ONE := 1.0 - 1.0 / (1 << 53)

	var phases: Track

	var _points: Instants
	var _values: PackedFloat64Array

	func _init(fields: Fields, first_day: int) -> void:
		phases = Track.new(fields.message("phases"), first_day)
		_points = Instants.new(fields.message("progress").message("instants"), first_day)
		_values = fields.message("progress").shares("values")
		fields.require(_points.size() > 0 and _points.size() == _values.size(), "progress")

	func progress(moment: Moment) -> float:
		var i := _points.current(moment)
		var value := _values[i]
		var elapsed := _points.now(moment).seconds_since(_points.at(i))
		if elapsed > 0 and i + 1 < _points.size():
			var length := _points.at(i + 1).seconds_since(_points.at(i))
			value = lerpf(value, _values[i + 1], elapsed / length)
		return minf(value, LAST_BELOW_ONE)


class Region:
	var kinds: Track

	var _fade_ends: Instants

	func _init(fields: Fields, first_day: int) -> void:
		kinds = Track.new(fields.message("kinds"), first_day)
		_fade_ends = Instants.new(fields.message("fadeEnds"), first_day)
		if _fade_ends.size() > 0:
			fields.require(_fade_ends.size() == kinds.changes.size(), "fadeEnds")
			fields.require(_fade_ends.is_server_time == kinds.changes.is_server_time, "fadeEnds")

	func blend(change: int, moment: Moment) -> float:
		var now := kinds.changes.now(moment)
		if _fade_ends.size() == 0 or not now.is_before(_fade_ends.at(change)):
			return 1.0
		var start := kinds.changes.at(change)
		var elapsed := now.seconds_since(start)
		return elapsed / _fade_ends.at(change).seconds_since(start) if elapsed > 0 else 0.0


class Event:
	var named: ShichenReading.Named
	## A start, its end, the next start, and so on.
	var edges: Instants

	var _id_suffixes: PackedStringArray

	func _init(fields: Fields, first_day: int) -> void:
		named = ShichenReading.Named.new(fields.message("event"))
		edges = Instants.new(fields.message("edges"), first_day)
		fields.require(edges.size() % 2 == 0, "edges")
		for end in range(1, edges.size(), 2):
			fields.require(edges.step_to(end) > 0, "edges")
		_id_suffixes = fields.texts("idSuffixes")
		if _id_suffixes or edges.is_server_time:
			fields.require(2 * _id_suffixes.size() == edges.size(), "idSuffixes")

	## Returns the id of the occurrence that starts at this edge.
	func id(start: int) -> String:
		var suffix := _id_suffixes[start >> 1] if _id_suffixes else str(edges.at(start).day())
		return named.name + "/" + suffix

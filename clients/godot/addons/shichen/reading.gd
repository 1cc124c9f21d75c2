class_name ShichenReading
extends RefCounted
## A world's clock at one instant.
##
## Every name and text is plain text. A wait is in real seconds: it is 0 once its time has come,
## and [constant @GDScript.INF] while that will not come, as in a paused world.

enum Period { MORNING, DAY, DUSK, NIGHT }

const Fields := preload("fields.gd")
const Forecast := preload("forecast.gd")
const Instant := preload("instant.gd")
const Plan := preload("plan.gd")

## The instant, in microseconds of Unix time by the game server's clock.
var server_time_usec: int
## Whole game days since game time zero.
var day: int
var hour: int
var minute: int
## The fraction of the game day that has passed. 0 is midnight.
var phase: float
## Game seconds per real second. 0 while the world is paused.
var time_scale: float
## The localized text for the minimap.
var text: String
## The double-hour, 0 to 11. 0 is 23:00 to 01:00.
var branch_index: int
## The localized name of the double-hour.
var branch_name: String
var period: Period
## The minimap icon's frame: 0 day, 1 morning, 2 dusk, 3 night.
var icon_frame: int
## How much it is night: 0 by day and 1 at night.
var dn_factor: float
## The value that [member dn_factor] is at or moving to.
var dn_factor_dest: float
## From 0 to 70. It is 0 while the moon is up.
var sun_pitch_degrees: float
## From 0 to 60. It is 0 while the sun is up.
var moon_pitch_degrees: float
## Null in a world with no calendar, and past the forecast's reach.
var date: Date

var _plan: Plan
var _moment: Forecast.Moment
var _forecast: Forecast


func _init(plan: Plan, usec: int, game: Instant) -> void:
	_plan = plan
	_moment = Forecast.Moment.new(Instant.from_usec(usec), game)
	var minute_of_day := posmod(game.minutes, Instant.MINUTES_PER_DAY)
	var minutes := minute_of_day + float(game.nanos) / Instant.NANOS_PER_MINUTE
	server_time_usec = usec
	day = game.day()
	hour = Instant.floor_div(minute_of_day, 60)
	minute = minute_of_day % 60
	phase = minutes / Instant.MINUTES_PER_DAY
	time_scale = plan.leg_at(usec).rate(game)

	var daylight := plan.forecast.daylight(day)
	_set_light(daylight if daylight else plan.daylight, minutes)
	branch_index = Instant.floor_div(hour + 1, 2) % 12
	branch_name = plan.labels.branch_names[branch_index]
	text = plan.labels.text(minute_of_day, period)
	_forecast = plan.forecast if plan.forecast.reaches(_moment) else Forecast.empty
	date = _forecast.date(day)


## Returns the first server time at which the world reaches this game day, hour and minute, in
## microseconds like [member server_time_usec] and rounded up. Returns -1 if it does not in the
## years 1970 to 9999, as when it is paused, or if that is before the start of the daemon's plan.
func find_time(game_day: int, game_hour: int, game_minute: int) -> int:
	return _plan.find_time(game_day, game_hour, game_minute)


func get_cycle_names() -> PackedStringArray:
	return PackedStringArray(_forecast.cycles.keys())


## Returns where a cycle such as a moon stands, or null.
func find_cycle(name: String) -> Cycle:
	if name not in _forecast.cycles:
		return null
	var phases := _forecast.cycles[name].phases
	var i := phases.changes.current(_moment)
	var cycle := Cycle.new()
	cycle.phase = phases.named(i)
	cycle.progress = _forecast.cycles[name].progress(_moment)
	cycle.phase_ends_in = _wait(phases.changes, i + 1)
	return cycle


func get_region_names() -> PackedStringArray:
	return PackedStringArray(_forecast.regions.keys())


## Returns a region's weather, or null.
func find_weather(region: String) -> Weather:
	if region not in _forecast.regions:
		return null
	var kinds := _forecast.regions[region].kinds
	var i := kinds.changes.current(_moment)
	var weather := Weather.new()
	weather.kind = kinds.named(i)
	weather.previous = kinds.named(maxi(i - 1, 0))
	weather.blend = _forecast.regions[region].blend(i, _moment)
	weather.ends_in = _wait(kinds.changes, i + 1)
	return weather


## Returns the occurrences under way, in order of end. It looks at every event.
func get_occurrences() -> Array[Occurrence]:
	var ends: Array[Array] = []
	for event: Forecast.Event in _forecast.events.values():
		var passed := event.edges.passed(_moment)
		if passed % 2 == 1:
			ends.append(_sort_key(event, passed))
	ends.sort()
	var occurrences: Array[Occurrence] = []
	for key in ends:
		var name: String = key[-1]
		occurrences.append(find_occurrence(name))
	return occurrences


## Returns the event's occurrence that is under way, or null.
func find_occurrence(event: String) -> Occurrence:
	if event not in _forecast.events:
		return null
	var passed := _forecast.events[event].edges.passed(_moment)
	return _occurrence(_forecast.events[event], passed - 1) if passed % 2 == 1 else null


## Returns the next occurrence to start, of that event or else of any, or null.
func find_next_occurrence(event := "") -> Occurrence:
	var starts: Array[Array] = []
	for name: String in [event] if event else _forecast.events.keys():
		if name in _forecast.events and _next_start(name) < _forecast.events[name].edges.size():
			starts.append(_sort_key(_forecast.events[name], _next_start(name)))
	if starts.is_empty():
		return null
	var first: String = starts.min()[-1]
	return _occurrence(_forecast.events[first], _next_start(first))


func _goes_on_from(earlier: ShichenReading) -> bool:
	var has_gone_back := (
		server_time_usec < earlier.server_time_usec or _moment.game.is_before(earlier._moment.game)
	)
	return _forecast == earlier._forecast and not has_gone_back


func _set_light(light: Forecast.Daylight, minutes: float) -> void:
	if minutes < light.dawn_start or minutes >= light.dusk_end:
		period = Period.NIGHT
		dn_factor = 1
	elif minutes < light.dawn_end:
		period = Period.MORNING
		dn_factor = inverse_lerp(light.dawn_end, light.dawn_start, minutes)
	elif minutes < light.dusk_start:
		period = Period.DAY
	else:
		period = Period.DUSK
		dn_factor = inverse_lerp(light.dusk_start, light.dusk_end, minutes)
	dn_factor_dest = 1 if period >= Period.DUSK else 0
	icon_frame = [1, 0, 2, 3][period]

	if minutes < light.sunrise:
		moon_pitch_degrees = remap(minutes, 0, light.sunrise, 60, 0)
	elif minutes < 720:
		sun_pitch_degrees = remap(minutes, light.sunrise, 720, 0, 70)
	elif minutes < light.sunset:
		sun_pitch_degrees = remap(minutes, 720, light.sunset, 70, 0)
	else:
		moon_pitch_degrees = remap(minutes, light.sunset, 1440, 0, 60)


func _next_start(event: String) -> int:
	var passed := _forecast.events[event].edges.passed(_moment)
	return passed + passed % 2


func _occurrence(event: Forecast.Event, start: int) -> Occurrence:
	var occurrence := Occurrence.new()
	occurrence.id = event.id(start)
	occurrence.event = event.named
	occurrence.starts_in = _wait(event.edges, start)
	occurrence.ends_in = _wait(event.edges, start + 1)
	return occurrence


# Edges go by server time, where game time comes first at a tie, but last if it is never reached.
func _sort_key(event: Forecast.Event, edge: int) -> Array:
	var usec := _usec(event.edges, edge)
	var is_last := event.edges.is_server_time != (usec == Instant.NEVER)
	var at := event.edges.at(edge)
	return [usec, int(is_last), at.minutes, at.nanos, event.named.number, event.named.name]


func _usec(list: Forecast.Instants, i: int) -> int:
	return list.at(i).to_usec() if list.is_server_time else _plan.usec_of(list.at(i))


func _wait(list: Forecast.Instants, i: int) -> float:
	if i == list.size():
		return INF
	if not list.now(_moment).is_before(list.at(i)):
		return 0.0
	var usec := _usec(list, i)
	return INF if usec == Instant.NEVER else maxi(usec - server_time_usec, 0) / 1e6


## A month, a weekday, a season, an era, a phase, an event or a kind of weather.
class Named:
	## Its place in its list, from 1.
	var number: int
	## As it is configured: compare this.
	var name: String
	## Localized: show this.
	var text: String

	func _init(fields: Fields) -> void:
		number = fields.integer("number", 1)
		name = fields.text("name")
		text = fields.text("text")

	func _to_string() -> String:
		return text


## A day of the world's calendar. Its weekday, season and era are null where there is none.
class Date:
	var year: int
	var month: Named
	## The day of the month, from 1.
	var day: int
	var weekday: Named
	var season: Named
	var era: Named
	## The year as its era counts it.
	var era_year: int
	## The localized date.
	var text: String

	func _init(fields: Fields, names: Array[Named]) -> void:
		var last := names.size() - 1
		year = fields.integer("year")
		month = names[fields.integer("month", 0, last)]
		fields.require(month != null, "month")
		day = fields.integer("day", 1)
		weekday = names[fields.integer("weekday", 0, last)]
		season = names[fields.integer("season", 0, last)]
		era = names[fields.integer("era", 0, last)]
		era_year = fields.integer("eraYear")
		text = fields.text("text")


## Where a cycle, such as a moon, stands.
class Cycle:
	var phase: Named
	## How far it is through the whole cycle, from 0 to under 1.
	var progress: float
	var phase_ends_in: float


## The weather in one region.
class Weather:
	var kind: Named
	var previous: Named
	## How far it has faded from [member previous] to [member kind], from 0 to 1.
	var blend: float
	var ends_in: float


## One time that an event happens.
class Occurrence:
	## The same on every device and server, such as "night-market/412".
	var id: String
	var event: Named
	var starts_in: float
	var ends_in: float

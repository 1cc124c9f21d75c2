class_name ShichenClock
extends Node
## Follows one world of a shichen daemon, and has its clock on every frame.
##
## It keeps time while the daemon is away, while the tree is paused, and at any
## [member Engine.time_scale]. Each signal comes with the first value that is known, and then at
## each change, after [member now] has it.

## [member now] has become a reading, or null.
signal has_clock_changed(has_clock: bool)
## Time was discontinuous, so snap what you ease yourself.
signal jumped
## The text is empty when the clock is lost.
signal text_changed(text: String)
signal period_changed(period: ShichenReading.Period)
## The date is null when it is no longer known.
signal date_changed(date: ShichenReading.Date)
## The phase is null when it is no longer known.
signal phase_changed(cycle: String, phase: ShichenReading.Named)
## Comes as the fade begins. The kind is null when it is no longer known.
signal weather_changed(region: String, kind: ShichenReading.Named)
signal occurrence_began(occurrence: ShichenReading.Occurrence)
## Comes once for each [signal occurrence_began], with the same object.
signal occurrence_ended(occurrence: ShichenReading.Occurrence)
signal state_changed(state: State, reason: String)

enum State { CONNECTING, CONNECTED, DISCONNECTED, REFUSED }

const Connection := preload("connection.gd")
const Follower := preload("follower.gd")
const Forecast := preload("forecast.gd")

## Each daemon's public port, as HOST:PORT or an http:// or https:// URL. They are tried in turn.
@export var addresses := PackedStringArray(["127.0.0.1:7604"]):
	set(value):
		addresses = value
		_connection = null
## Empty is the default world.
@export var world := "":
	set(value):
		if value != world:
			world = value
			_follower = Follower.new()
			_connection = null
## Language tags, best first. Empty follows [method TranslationServer.get_locale].
@export var locales := PackedStringArray():
	set(value):
		locales = value
		_connection = null
## The certificates to trust in place of the system's. A web export goes by the browser's.
@export var trusted_certificates: X509Certificate:
	set(value):
		trusted_certificates = value
		_connection = null

## The clock on this frame. It is null until the first contact, and after a refusal.
var now: ShichenReading
var state := State.CONNECTING
## Why it is not connected.
var reason := ""

var _follower := Follower.new()
var _connection: Connection
# The last plan before a refusal, which is no longer the world's.
var _refused_plan: Follower.Plan

# What the signals have told.
var _jump_count := 0
var _phases: Dictionary[String, ShichenReading.Named] = {}
var _kinds: Dictionary[String, ShichenReading.Named] = {}
var _under_way: Dictionary[String, ShichenReading.Occurrence] = {}
# Those three hold until this, so most frames need not look at the forecast.
var _next_change: Forecast.Moment


func _init() -> void:
	process_mode = PROCESS_MODE_ALWAYS
	# Other nodes should find this frame's clock.
	process_priority = -1000


func _notification(what: int) -> void:
	if what == NOTIFICATION_EXIT_TREE or (what == NOTIFICATION_TRANSLATION_CHANGED and not locales):
		_connection = null


func _process(_delta: float) -> void:
	if not _connection:
		var tags := ",".join(locales) if locales else TranslationServer.get_locale()
		var query := "world=%s&locale=%s" % [world.uri_encode(), tags.uri_encode()]
		var tls := TLSOptions.client(trusted_certificates)
		_connection = Connection.new(_follower, addresses, query, tls)
	_follower.notice_sleep(Time.get_ticks_usec(), _wall_clock())
	_connection.poll()
	if _connection.state == State.REFUSED:
		_refused_plan = _follower.plan

	var before := now
	var has_clock := _follower.plan and _follower.plan != _refused_plan
	now = _follower.read(Time.get_ticks_usec()) if has_clock else null
	var has_jumped := has_clock and (not before or _follower.jump_count != _jump_count)
	_jump_count = _follower.jump_count
	_tell_state()
	if has_clock != (before != null):
		has_clock_changed.emit(has_clock)
	if has_jumped:
		jumped.emit()
	_tell_time(before)
	if has_jumped or not _is_forecast_told(before):
		_tell_forecast()


## Returns [member now], or while that is null the default world by the device's wall clock.
## That is not the world's time. It is for a scene that needs some light, such as a title screen.
func get_now_or_default() -> ShichenReading:
	return now if now else Follower.read_default(_wall_clock())


static func _wall_clock() -> int:
	return int(Time.get_unix_time_from_system() * 1e6)


func _tell_state() -> void:
	var is_new := state != _connection.state
	state = _connection.state
	reason = _connection.reason
	if is_new:
		if reason:
			push_warning("shichen: " + reason.strip_escapes())
		state_changed.emit(state, reason)


func _tell_time(before: ShichenReading) -> void:
	var text := now.text if now else ""
	if text != (before.text if before else ""):
		text_changed.emit(text)
	if now and (not before or now.period != before.period):
		period_changed.emit(now.period)
	var date := now.date if now else null
	var old_date := before.date if before else null
	if date != old_date and _describe(date) != _describe(old_date):
		date_changed.emit(date)


# A renewed forecast has new objects for the same dates.
static func _describe(date: ShichenReading.Date) -> String:
	if not date:
		return ""
	return str([date.year, date.month.number, date.day, date.text, date.weekday, date.season])


func _is_forecast_told(before: ShichenReading) -> bool:
	if not now or not before:
		return now == before
	if now._plan.forecast != before._plan.forecast:
		return false
	return (
		not now._plan.forecast
		or (
			now._moment.is_before(_next_change)
			and not now._moment.game.is_before(before._moment.game)
			and now.server_time_usec >= before.server_time_usec
		)
	)


func _tell_forecast() -> void:
	var phases: Dictionary[String, ShichenReading.Named] = {}
	var kinds: Dictionary[String, ShichenReading.Named] = {}
	var under_way: Dictionary[String, ShichenReading.Occurrence] = {}
	if now and now._plan.forecast:
		_next_change = now._plan.forecast.next_change(now._moment)
		for cycle in now.get_cycle_names():
			phases[cycle] = now.find_cycle(cycle).phase
		for region in now.get_region_names():
			kinds[region] = now.find_weather(region).kind
		for occurrence in now.get_occurrences():
			under_way[occurrence.id] = _under_way.get(occurrence.id, occurrence)

	_tell_names(phase_changed, _phases, phases)
	_tell_names(weather_changed, _kinds, kinds)
	for id in _under_way:
		if id not in under_way:
			occurrence_ended.emit(_under_way[id])
	for id in under_way:
		if id not in _under_way:
			occurrence_began.emit(under_way[id])
	_phases = phases
	_kinds = kinds
	_under_way = under_way


static func _tell_names(
	changed: Signal,
	old: Dictionary[String, ShichenReading.Named],
	new: Dictionary[String, ShichenReading.Named]
) -> void:
	for key in old:
		if key not in new:
			changed.emit(key, null)
	for key in new:
		if key not in old or old[key].name != new[key].name or old[key].text != new[key].text:
			changed.emit(key, new[key])

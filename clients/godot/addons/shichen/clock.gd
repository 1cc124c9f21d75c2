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
## Comes once for each [signal occurrence_began], with the same object. On one frame, ends
## come before beginnings.
signal occurrence_ended(occurrence: ShichenReading.Occurrence)
signal state_changed(state: State, reason: String)

enum State { CONNECTING, CONNECTED, DISCONNECTED, REFUSED }

const Agenda := preload("agenda.gd")
const Connection := preload("connection.gd")
const Follower := preload("follower.gd")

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

var _jump_count := 0
# What the signals have told, by the name of the cycle, region or event.
var _phases: Dictionary[String, ShichenReading.Named] = {}
var _kinds: Dictionary[String, ShichenReading.Named] = {}
var _under_way: Dictionary[String, ShichenReading.Occurrence] = {}
var _agenda: Agenda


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
		_follower.is_refused = true

	var before := now
	var has_clock := _follower.plan and not _follower.is_refused
	now = _follower.read(Time.get_ticks_usec()) if has_clock else null
	var has_jumped := has_clock and (not before or _follower.jump_count != _jump_count)
	_jump_count = _follower.jump_count
	_tell_state()
	if has_clock != (before != null):
		has_clock_changed.emit(has_clock)
	if has_jumped:
		jumped.emit()
	_tell_time(before)
	_tell_forecast(_names_to_look_at(before))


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


# Returns the cycles, regions and events that may have changed.
func _names_to_look_at(before: ShichenReading) -> PackedStringArray:
	if now and before and now._goes_on_from(before):
		return _agenda.advance(now._moment)
	var old_names := _agenda.names if before else PackedStringArray()
	if not now:
		return old_names
	_agenda = Agenda.new(now._forecast, now._moment)
	return old_names + _agenda.names


func _tell_forecast(names: PackedStringArray) -> void:
	var began: Array[ShichenReading.Occurrence] = []
	for key in names:
		var cycle := now.find_cycle(key) if now else null
		_tell_name(phase_changed, _phases, key, cycle.phase if cycle else null)
		var weather := now.find_weather(key) if now else null
		_tell_name(weather_changed, _kinds, key, weather.kind if weather else null)

		var old: ShichenReading.Occurrence = _under_way.get(key)
		var new := now.find_occurrence(key) if now else null
		if old == new or (old and new and old.id == new.id):
			continue
		_under_way[key] = new
		if old:
			old.ends_in = 0.0
			occurrence_ended.emit(old)
		if new:
			began.append(new)
	for occurrence in began:
		occurrence_began.emit(occurrence)


static func _tell_name(
	changed: Signal,
	told: Dictionary[String, ShichenReading.Named],
	key: String,
	new: ShichenReading.Named
) -> void:
	var old: ShichenReading.Named = told.get(key)
	if old != new:
		told[key] = new
		if not (old and new and old.name == new.name and old.text == new.text):
			changed.emit(key, new)

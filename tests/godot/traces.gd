extends "suite.gd"
## Plays the traces that all followers share.

const WAITS := ["phaseEndsIn", "weatherEndsIn", "nextEventIn", "firstEndsIn"]

var _follower: Follower
var _now: int
var _wall_offset: int
var _jump_count: int
var _last_plan: Dictionary


func test_traces() -> void:
	for file in DirAccess.get_files_at(repository + "/tests/traces"):
		var trace := _load(file)
		_follower = Follower.new()
		_wall_offset = trace.time("wallClock").to_usec()
		_jump_count = 0
		for step in trace.messages("steps"):
			context = "%s at %d" % [file, step.integer("at")]
			_go_to(step.integer("at"))
			for kind: String in step.json:
				_play(kind, step)


## Puts a wrong value in each place of real messages. None may cause a script error.
func test_damaged_messages() -> void:
	var wrong: Array = [null, -1.0, 0.5, 1e300, "", "x", "9223372036854775808", true, [], {}, [{}]]
	for file: String in ["server-time.json", "weather-set.json", "pace.json"]:
		context = file
		var messages: Array[Dictionary] = [
			{labels = {id = "1", branchNames = Array("abcdefghijkl".split()), labels = [{}]}}
		]
		messages[0].labels.labels[0].texts = ["a"]
		for step in _load(file).messages("steps"):
			for kind: String in ["forecast", "plan"]:
				if step.has(kind) and not messages[-1].has("plan"):
					messages.append({kind: step.json[kind]})
		var random := RandomNumberGenerator.new()
		random.seed = 1
		var refused := 0
		for place in _places(messages):
			var original: Variant = place[0][place[1]]
			place[0][place[1]] = wrong[random.randi() % wrong.size()]
			_follower = Follower.new()
			for message in messages:
				_follower.take_message(Follower.Message.new(Fields.new(message)), 0)
			if _follower.plan:
				_describe(_follower.read(0))
			else:
				refused += 1
			place[0][place[1]] = original
		check(refused > 0 and refused < _places(messages).size(), "some are refused, and not all")


static func _places(value: Variant) -> Array[Array]:
	var places: Array[Array] = []
	if value is Array:
		for item: Variant in value:
			places.append_array(_places(item))
		if value and value[0] is not Dictionary:
			places.append([value, 0])
	elif value is Dictionary:
		for key: Variant in value:
			places.append([value, key])
			places.append_array(_places(value[key]))
	return places


func _load(file: String) -> Fields:
	return Fields.parse(FileAccess.get_file_as_bytes(repository + "/tests/traces/" + file))


func _go_to(msec: int) -> void:
	_now = msec * 1000
	_follower.notice_sleep(_now, _now + _wall_offset)


func _play(kind: String, step: Fields) -> void:
	var value: Variant = step.json[kind]
	match kind:
		"at", "note":
			pass
		"labels", "forecast", "plan":
			_take(kind, _load("labels/%s.json" % value).json if value is String else value, true)
		"planAgain":
			_take("plan", _last_plan.merged(step.message(kind).json, true), true)
		"malformedLabels", "malformedForecast", "malformedPlan":
			_take(kind.trim_prefix("malformed").to_lower(), value, false)
		"newStream":
			_follower.begin_stream()
		"roundTrip":
			var sent := _now - step.message(kind).integer("took") * 1000
			_follower.take_round_trip(step.message(kind).message("response"), sent, _now)
		"sleep", "moveWallClock":
			_wall_offset += step.integer(kind) * 1000
		"expect":
			_expect(step.message(kind))
		"frames":
			_play_frames(step.message(kind), step.integer("at"))
		"textAt":
			for time: String in value:
				var usec := Fields.new({at = time}).time("at").minus(Instant.new(0, 999)).to_usec()
				var is_known := usec >= _follower.plan.start_usec
				same(
					read_at(_follower.plan, usec).text if is_known else "",
					value[time] if value[time] else "",
					time
				)
		_:
			check(false, "unknown step " + kind)


func _take(kind: String, json: Variant, is_valid: bool) -> void:
	var message := Fields.new({kind: json})
	_follower.take_message(Follower.Message.new(message), _now)
	same(message.faults.is_empty(), is_valid, "taking it, with faults %s," % [message.faults])
	if kind == "plan" and is_valid:
		_last_plan = json


func _read(should_jump: bool) -> ShichenReading:
	same(_follower.jump_count != _jump_count, should_jump, "jumped")
	_jump_count = _follower.jump_count
	return _follower.read(_now) if _follower.plan else Follower.read_default(_now + _wall_offset)


func _play_frames(frames: Fields, start: int) -> void:
	var last: Instant = null
	var end := frames.integer("until")
	for msec: int in range(start, end, frames.integer("every")) + [end]:
		_go_to(msec)
		var now := _read(false)
		var game := now._moment.game
		check(not last or frames.flag("mayGoBack") or not game.is_before(last), "it went back")
		if frames.has("notAfter"):
			check(not _game_time(frames.text("notAfter")).is_before(game), "it went too far")
		if frames.flag("textIsTime"):
			same(now.text, "%02d:%02d" % [now.hour, now.minute], "text")
		last = game


func _expect(expected: Fields) -> void:
	var now := _read(expected.flag("jumped"))
	var actual := _describe(now)
	for key: String in expected.json:
		var value: Variant = expected.json[key]
		if key in ["jumped", "nextChangeIn"]:
			continue
		if key == "gameTime":
			near(now._moment.game.seconds_since(_game_time(expected.text(key))), 0, 1e-3, key)
		elif key == "nextOf":
			for event: String in value:
				var next := now.find_next_occurrence(event)
				same(next.id if next else "", value[event], "the next of " + event)
		elif key in WAITS or value is float:
			var number: float = INF if value == null else value
			var found: float = actual.get(key, INF)
			near(found, number, 1e-3 if key in WAITS else 1e-6, key)
		else:
			same(actual[key], value, key)


func _describe(now: ShichenReading) -> Dictionary:
	var period: String = ShichenReading.Period.find_key(now.period)
	var next := now.find_next_occurrence()
	var found := {
		text = now.text,
		branchName = now.branch_name,
		period = period.to_lower(),
		timeScale = now.time_scale,
		dnFactor = now.dn_factor,
		sunPitchDegrees = now.sun_pitch_degrees,
		moonPitchDegrees = now.moon_pitch_degrees,
		date = "",
		dateText = now.date.text if now.date else "",
		era = "%s %d" % [now.date.era, now.date.era_year] if now.date and now.date.era else "",
		nextEvent = next.id if next else "",
		nextEventIn = next.starts_in if next else INF,
		needsRoundTrip = _follower.estimate.call_at == Follower.Estimate.AT_ONCE,
		atRest = _follower.estimate.call_at == Follower.Estimate.AT_REST,
	}
	if now.date:
		found.date = "%d-%d-%d" % [now.date.year, now.date.month.number, now.date.day]
		for named: ShichenReading.Named in [now.date.weekday, now.date.season]:
			found.date += " " + named.text if named else ""

	var lists: Dictionary[String, PackedStringArray] = {
		phases = [], weather = [], previousWeather = [], events = [], eventTexts = []
	}
	for cycle_name in now.get_cycle_names():
		var cycle := now.find_cycle(cycle_name)
		lists["phases"].append("%s=%s" % [cycle_name, cycle.phase])
		found.merge({progress = cycle.progress, phaseEndsIn = cycle.phase_ends_in})
	for region in now.get_region_names():
		var weather := now.find_weather(region)
		lists["weather"].append("%s=%s" % [region, weather.kind])
		lists["previousWeather"].append("%s=%s" % [region, weather.previous])
		found.merge({blend = weather.blend, weatherEndsIn = weather.ends_in})
	for occurrence in now.get_occurrences():
		lists["events"].append(occurrence.id)
		lists["eventTexts"].append(occurrence.event.text)
		found.merge({firstEndsIn = occurrence.ends_in})
	for key in lists:
		found[key] = ",".join(lists[key])
	return found


static func _game_time(text: String) -> Instant:
	var parts := text.replace(" ", ":").replace(".", ":").split(":")
	var minutes := (parts[0].to_int() * 24 + parts[1].to_int()) * 60 + parts[2].to_int()
	return Instant.new(minutes, (parts[3] + parts[4]).to_int() * 1_000_000)

extends "suite.gd"
## The node and the demo, against the real daemon.

const CONFIG := """
[clock]
epoch = "2020-01-01T00:00:00Z"
pace = [{ from = "06:00", lasts = "21h" }, { from = "18:00", lasts = "9h 7ms" }]
calendar.months = [{ name = "[b]Thaw[/b] %s", days = 30 }]
cycles.moon = { length = "2d", phases = ["new", "full"] }
weather.marsh = { every = "4h", odds = { clear = 1, fog = 0 } }
events.market = { time = ["20:00", "23:00"] }
"""

# What the signals have told, since it was last cleared.
var _told: Array[String] = []


func test_it_follows_commands_and_an_outage() -> void:
	var daemon := await serve(CONFIG)
	daemon.command("set 12:00")
	var clock := _follow([daemon.address])
	same(clock.now, null, "the clock before contact")
	same(clock.get_now_or_default().time_scale, 6.0, "the default rate")
	await until("it has the clock", func() -> bool: return clock.now != null)
	var date := clock.now.date.text
	check("[b]Thaw[/b] %s" in date, "the month's name is as written")
	var moon := "phase moon %s" % clock.now.find_cycle("moon").phase.name
	var first := ["state CONNECTED", "has_clock true", "jumped", "text Hour of the Horse (12h)"]
	_expect(first + ["period DAY", "date " + date, moon, "weather marsh clear"])
	_compare(clock, daemon)

	daemon.command("set 22:00")
	await until("it is 22:00", func() -> bool: return clock.now.hour == 22)
	var market := "market/%d" % clock.now.day
	_expect(["jumped", "text Hour of the Pig (22h)", "period NIGHT", "began " + market])
	daemon.command("weather --region marsh --set fog --for 1h")
	await until("there is fog", _has_told.bind("weather marsh fog"))
	_expect(["weather marsh fog"])

	daemon.stop()
	await until("it is away", _has_told.bind("state DISCONNECTED"))
	var phase := clock.now.phase
	await until("time has run on", func() -> bool: return clock.now.phase > phase)
	await daemon.start()
	await until("it is back", _has_told.bind("state CONNECTED"))
	_expect(["state DISCONNECTED", "state CONNECTED"])
	_compare(clock, daemon)

	# No message comes as the market ends.
	daemon.command("set 23:30 --over 1s")
	var ended: ShichenReading.Occurrence = await clock.occurrence_ended
	same([ended.id, ended.ends_in], [market, 0.0], "what has ended")
	check(_has_told("text Hour of the Rat (23h)"), "the text has changed with it")


func test_it_keeps_time_in_a_paused_and_slowed_tree() -> void:
	var daemon := await serve(CONFIG)
	get_tree().paused = true
	Engine.time_scale = 0.0
	var clock := _follow([daemon.address])
	await until("it has the clock", func() -> bool: return clock.now != null)
	var goal := clock.now.server_time_usec + 300_000
	await until("time has passed", func() -> bool: return clock.now.server_time_usec > goal)
	_compare(clock, daemon)
	get_tree().paused = false
	Engine.time_scale = 1.0


func test_frames_go_on_while_a_forecast_is_read_and_the_node_may_go_meanwhile() -> void:
	var daemon := await serve(CONFIG)
	var clock := _follow([daemon.address])
	await until("it has the clock", func() -> bool: return clock.now != null)
	var is_reading := func() -> bool: return clock._connection and clock._connection._decoder
	daemon.command("speed 3600")
	await until("a frame has ended with the forecast unread", is_reading)
	await until("it has the new speed", func() -> bool: return clock.now.time_scale > 1000)
	_compare(clock, daemon)
	clock.locales = ["vi"]
	await until("another is being read", is_reading)
	clock.free()


func test_a_refusal_takes_the_clock_away() -> void:
	var isle := '[worlds.isle]\nfrozen_at = "21:00"\n'
	var daemon := await serve(CONFIG)
	var clock := _follow([daemon.address], "isle")
	await until("it is refused", _has_told.bind("state REFUSED"))
	check("isle" in clock.reason and not clock.now, "it says why, and has no clock")
	_expect(["state REFUSED"])

	daemon.write("shichen.toml", CONFIG + isle)
	daemon.command("reload")
	await until("the market is open", _has_told.bind("began market/0"))
	_told.clear()
	daemon.write("shichen.toml", CONFIG)
	daemon.command("reload")
	await until("it is refused again", _has_told.bind("state REFUSED"))
	var lost := ["state REFUSED", "has_clock false", "text ", "date ", "phase moon "]
	_expect(lost + ["weather marsh ", "ended market/0"])
	daemon.stop()
	await until("it is away", _has_told.bind("state DISCONNECTED"))
	same(clock.now, null, "the clock after a refusal")


func test_it_tries_each_address() -> void:
	var without := await serve("[clock]")
	var daemon := await serve("[worlds.isle]")
	var stopped := await serve("[clock]")
	stopped.stop()
	var url := "http://%s/" % daemon.address
	var wrong := ["no address", stopped.address, without.address + "/nowhere", without.address]
	var clock := _follow(wrong + [url], "isle")
	await until("it has the clock", func() -> bool: return clock.now != null)
	same(_told[0], "state CONNECTED", "the first news")
	clock.addresses = []
	await until("it says why", func() -> bool: return "HOST:PORT" in clock.reason)


func test_it_says_what_is_wrong_with_a_server() -> void:
	var server := TCPServer.new()
	server.listen(0, "127.0.0.1")
	var answers: Dictionary[String, String] = {
		"<h1>Bad Gateway</h1>": "not the daemon's",
		"x".repeat(10_000): "not the daemon's",
		'{"serverTime": "soon"}': "malformed serverTime",
		'{"code": 14, "message": "busy"}': "busy",
		"": "no connection",
	}
	for body in answers:
		context = body.left(30)
		var clock := _follow(["127.0.0.1:%d" % server.get_local_port()])
		await until("it connects", server.is_connection_available)
		var peer := server.take_connection()
		await until("it asks", peer.get_available_bytes)
		peer.get_data(peer.get_available_bytes())
		if body:
			var head := "HTTP/1.1 502 \r\nContent-Length: %d\r\n\r\n" % body.length()
			peer.put_data((head + body).to_utf8_buffer())
		else:
			peer.disconnect_from_host()
		await clock.state_changed
		check(answers[body] in clock.reason, "it says why: " + clock.reason)
		same(clock.state, ShichenClock.State.DISCONNECTED, "the state")
		clock.queue_free()


func test_it_gives_up_on_silence() -> void:
	var server := TCPServer.new()
	server.listen(0, "127.0.0.1")
	var daemon := await serve("[clock]")
	var clock := _follow(["127.0.0.1:%d" % server.get_local_port(), daemon.address])
	await until("it connects", server.is_connection_available)
	# Time is simulated: first a frame of a minute, and then both waits in full.
	clock._connection._polled_at -= 60_000_000
	clock._connection.poll()
	same(clock._connection._turn, 0, "the address after a long frame")
	clock._connection._caller._time_left = 0
	await until("it has the clock", func() -> bool: return clock.now != null)
	clock._connection._heard_at -= ShichenClock.Connection.MAX_SILENCE
	await until("it gives up", func() -> bool: return "silent" in clock.reason)
	check(clock.now != null, "the clock runs on")


func test_it_changes_locale_and_world() -> void:
	var daemon := await serve('[clock]\nfrozen_at = "12:00"\n[worlds.isle]\nfrozen_at = "06:00"')
	var clock := _follow([daemon.address])
	await until("it is in English", _has_told.bind("text Hour of the Horse (12h)"))
	_told.clear()
	clock.locales = []
	TranslationServer.set_locale("vi")
	await until("it is in Vietnamese", _has_told.bind("text Giờ Ngọ (12 giờ)"))
	TranslationServer.set_locale("en_GB")
	await until("it is in English", _has_told.bind("text Hour of the Horse (12h)"))
	check(not _has_told("jumped") and not _has_told("has_clock false"), "the clock has stayed")
	clock.world = "isle"
	await until("it is 06:00", _has_told.bind("text Hour of the Rabbit (6h)"))
	check(_has_told("has_clock false"), "the old world's clock was taken away")


func test_it_trusts_only_the_certificates_given() -> void:
	var crypto := Crypto.new()
	var key := crypto.generate_rsa(2048)
	var certificate := crypto.generate_self_signed_certificate(
		key, "CN=127.0.0.1,O=shichen,C=VN", "20200101000000", "20991231000000"
	)
	var daemon := Daemon.new()
	add_child(daemon)
	key.save(daemon.path("key.pem"))
	certificate.save(daemon.path("cert.pem"))
	daemon.write("shichen.toml", '[server]\ntls = { cert = "cert.pem", key = "key.pem" }')
	await daemon.start()
	# Godot tells of a failed handshake as an error.
	Engine.print_error_messages = false
	var clock := _follow(["https://" + daemon.address])
	await until("it has failed", _has_told.bind("state DISCONNECTED"))
	Engine.print_error_messages = true
	check("TLS" in clock.reason and not clock.now, "it says why, and has no clock")
	clock.trusted_certificates = certificate
	await until("it has the clock", func() -> bool: return clock.now != null)


func test_it_takes_the_largest_forecast() -> void:
	var config := '[clock]\nday_length = "30m"\n'
	for i in 1000:
		config += 'events.e%d = { every = "3h", from = "%dm", lasts = "20m" }\n' % [i, i]
	for i in 200:
		config += 'weather.r%d = { every = "1h", fade = "10m", odds = { a = 1, b = 1 } }\n' % i
	var daemon := await serve(config)
	daemon.command("pause")
	var clock := _follow([daemon.address])
	await until("there is weather", func() -> bool: return _has_told_of("weather r199"))
	_compare(clock, daemon)


func test_the_signals_add_up_to_the_reading() -> void:
	var config := """
		[clock]
		day_length = "9s"
		cycles.tide = { length = "7.1h", phases = ["low", "high"] }
		weather.tide = { every = "1h", odds = { clear = 1, fog = 1 } }
		events.bell = { every = "2h" }
		events.mist = { while = { weather = { tide = ["fog"] } } }
	"""
	var daemon := await serve(config)
	var clock := _follow([daemon.address])
	var told: Dictionary[String, String] = {}
	var on_name := func(_key: String, named: ShichenReading.Named, what: String) -> void:
		told[what] = named.name if named else ""
	var on_edge := func(occurrence: ShichenReading.Occurrence, begins: bool) -> void:
		same(told.get(occurrence.event.name, ""), "" if begins else occurrence.id, "what was on")
		told[occurrence.event.name] = occurrence.id if begins else ""
	clock.phase_changed.connect(on_name.bind("phase"))
	clock.weather_changed.connect(on_name.bind("weather"))
	clock.occurrence_began.connect(on_edge.bind(true))
	clock.occurrence_ended.connect(on_edge.bind(false))
	var look := func() -> bool:
		if clock.now and clock.now.find_cycle("tide"):
			same(told["phase"], clock.now.find_cycle("tide").phase.name, "the phase")
			same(told["weather"], clock.now.find_weather("tide").kind.name, "the weather")
			for event: String in ["bell", "mist"]:
				var occurrence := clock.now.find_occurrence(event)
				same(told.get(event, ""), occurrence.id if occurrence else "", event)
		return _told.size() > 12
	for line: String in ["status", "advance -9h", "weather --set fog --for 1s"]:
		context = line
		daemon.command(line)
		_told.clear()
		await until("much has happened", look)


func test_find_time_agrees_with_the_daemon() -> void:
	var daemon := await serve(CONFIG)
	var random := RandomNumberGenerator.new()
	random.seed = 412
	var lines := ["status", "speed 7.3", "advance -2d", "set 03:00 --over 1h", "pause", "resume"]
	for line: String in lines + ["hold 12:00 --for 2h"]:
		daemon.command(line)
		var plan := plan_of(daemon.fetch("/v1/plan"))
		var now := read_at(plan, plan.sent_usec)
		for case in 30:
			var day := now.day + random.randi_range(0, 2) * 10 ** random.randi_range(0, 8)
			var time := [day, random.randi_range(0, 23), random.randi_range(0, 59)]
			context = "%s after %s" % [time, line]
			var answer := daemon.fetch("/v1/when?day=%d&hour=%d&minute=%d" % time)
			var usec := answer.time("serverTime").to_usec() if answer.has("serverTime") else -1
			same(now.find_time.callv(time), usec if usec >= plan.start_usec else -1, "its time")


func test_the_demo_draws_only_the_worlds_clock() -> void:
	var daemon := await serve('[clock]\nfrozen_at = "12:00"')
	var scene: PackedScene = load("res://demo/demo.tscn")
	var demo := scene.instantiate()
	var clock: ShichenClock = demo.get_node("ShichenClock")
	var sun: DirectionalLight3D = demo.get_node("Sun")
	var label: Label = demo.get_node("Minimap/Time")
	clock.addresses = [daemon.address]
	clock.locales = ["en"]
	add_child(demo)
	check(not label.is_visible_in_tree() and not sun.visible, "nothing shows before contact")
	await until("the clock shows", label.is_visible_in_tree)
	same(label.text, "Hour of the Horse (12h)", "the text")
	check(sun.visible, "the sun shows")
	near(sun.rotation_degrees.x, -70, 1e-3, "the sun's pitch")
	clock.world = "nowhere"
	await until("it is refused", func() -> bool: return clock.state == ShichenClock.State.REFUSED)
	check(not label.is_visible_in_tree() and not sun.visible, "nothing shows after a refusal")


func _follow(addresses: PackedStringArray, world := "") -> ShichenClock:
	var clock := ShichenClock.new()
	clock.addresses = addresses
	clock.world = world
	clock.locales = ["en"]
	for info in clock.get_signal_list():
		var title: String = info.name
		if not ClassDB.class_has_signal("Node", title):
			clock.connect(title, _record.bind(title.trim_suffix("_changed")))
	add_child(clock)
	return clock


# The signal's name comes last.
func _record(...arguments: Array) -> void:
	var title: String = arguments.pop_back()
	var words := PackedStringArray([title.trim_prefix("occurrence_")])
	for value: Variant in arguments.slice(0, 1 if title == "state" else 2):
		if value is int:
			value = (
				ShichenClock.State.keys() if title == "state" else ShichenReading.Period.keys()
			)[value]
		elif value is ShichenReading.Named:
			value = value.name
		elif value is ShichenReading.Date:
			value = value.text
		elif value is ShichenReading.Occurrence:
			value = value.id
		words.append("" if value == null else str(value))
	_told.append(" ".join(words))


func _has_told(news: String) -> bool:
	return news in _told


func _has_told_of(start: String) -> bool:
	return _told.any(func(news: String) -> bool: return news.begins_with(start))


func _expect(news: Array) -> void:
	same(_told, news, "what the signals told")
	_told.clear()


# Compares this frame's reading with the daemon's own clock at the same server time.
func _compare(clock: ShichenClock, daemon: Daemon) -> void:
	var now := clock.now
	var present := daemon.fetch("/v1/time").time("serverTime").to_usec()
	near(now.server_time_usec / 1e6, present / 1e6, 10, "server time")
	var theirs := daemon.fetch("/v1/clock?locale=en&at=" + timestamp(now.server_time_usec))
	same(now.text, theirs.text("text"), "text")
	same(now.day, theirs.integer("day"), "day")
	var phase: float = theirs.json.phase
	near(now.phase, phase, 1e-12, "phase")
	same(now.date.text if now.date else "", theirs.message("date").text("text"), "date")
	same(now.get_region_names().size(), theirs.list("weather").size(), "the number of regions")
	for weather in theirs.messages("weather"):
		var kind := now.find_weather(weather.text("region")).kind
		same(kind.name, weather.message("kind").text("name"), "weather")
	var ours := now.get_occurrences().slice(0, 32).map(
		func(occurrence: ShichenReading.Occurrence) -> String: return occurrence.id
	)
	same(ours, theirs.messages("events").map(func(f: Fields) -> String: return f.text("id")), "ids")

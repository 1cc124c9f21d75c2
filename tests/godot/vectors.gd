extends "suite.gd"
## Checks readings against the right answers in tests/vectors, with plans from the real daemon.


func test_minimap_vectors() -> void:
	var rows := _rows("minimap.tsv")
	var config := ""
	for i in rows.size():
		var settings := [i, rows[i]["timezone_bias"], rows[i]["time_scale"]]
		config += "[worlds.w%d]\ntimezone_bias = %s\ntime_scale = %s\n" % settings
	var daemon := await serve(config)
	for i in rows.size():
		var row: Dictionary[String, String] = rows[i]
		context = str(row)
		var usec := row["server_unix_ms"].to_int() * 1000
		var readings := [read_at(plan_of(daemon.fetch("/v1/plan?world=w%d" % i)), usec)]
		if row["timezone_bias"] == "0" and row["time_scale"] == "6":
			readings.append(Follower.read_default(usec))
		for now: ShichenReading in readings:
			same(now.text, row["text"], "text")
			for column: String in row.keys().slice(3, -1):
				var value: float = now.get(column)
				near(value, row[column].to_float(), 1e-6, column)


func test_game_vectors() -> void:
	var daemons: Dictionary[String, Daemon] = {}
	var plans: Dictionary[String, Plan] = {}
	for row: Dictionary[String, String] in _rows("games.tsv"):
		context = str(row)
		var config := row["config"]
		if config not in daemons:
			daemons[config] = await serve(FileAccess.get_file_as_string(repository + "/" + config))
		var key := config + row["world"]
		var target := "/v1/plan?world=" + row["world"]
		if key not in plans:
			plans[key] = plan_of(daemons[config].fetch(target))
		# The first plan's legs read the row. Advancing the world brings a forecast that reaches it.
		var usec := row["unix_ms"].to_int() * 1000
		var now := read_at(plans[key], usec)
		if not plans[key].forecast.reaches(now._moment):
			var present := daemons[config].fetch("/v1/clock?world=" + row["world"]).integer("day")
			while present != now.day - 1:
				var days := clampi(now.day - 1 - present, -1_000_000, 1_000_000)
				daemons[config].command("advance %dd --world %s" % [days, row["world"]])
				present += days
			plans[key].forecast = plan_of(daemons[config].fetch(target)).forecast
			plans[key].forecast._reach.resize(1)
			now = read_at(plans[key], usec)
		var second := Instant.floor_div(now._moment.game.nanos, 1_000_000_000)
		var phases := PackedStringArray()
		for cycle in now.get_cycle_names():
			phases.append(str(now.find_cycle(cycle).phase.number))
		var found := {
			day = str(now.day),
			time = "%02d:%02d:%02d" % [now.hour, now.minute, second],
			phases = ",".join(phases),
		}
		if now.date:
			found.date = "%d/%d/%d" % [now.date.year, now.date.month.number, now.date.day]
			found.weekday = str(now.date.weekday.number if now.date.weekday else 0)
			found.season = str(now.date.season.number if now.date.season else 0)
		for column: String in ["day", "time", "date", "weekday", "season", "phases"]:
			if row[column] != "-":
				same(found.get(column), row[column], column)
		if row["dn_factor"] != "-":
			near(now.dn_factor, row["dn_factor"].to_float(), 1e-6, "dn_factor")


func _rows(name_of_file: String) -> Array[Dictionary]:
	var file := FileAccess.open(repository + "/tests/vectors/" + name_of_file, FileAccess.READ)
	var columns := file.get_line().split("\t")
	var rows: Array[Dictionary] = []
	while file.get_position() < file.get_length():
		var values := file.get_line().split("\t")
		var row: Dictionary[String, String] = {}
		for i in columns.size():
			row[columns[i]] = values[i]
		rows.append(row)
	return rows

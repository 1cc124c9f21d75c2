extends SceneTree
## Runs each test whose name holds the argument, if there is one.

const Suite := preload("suite.gd")
const SUITES: Array[GDScript] = [
	preload("traces.gd"), preload("arithmetic.gd"), preload("live.gd"), preload("vectors.gd")
]


# An error ends only the function that it is in, so this one still quits.
func _initialize() -> void:
	await _run()
	quit()


func _run() -> void:
	var wanted := "".join(OS.get_cmdline_user_args())
	var count := 0
	await process_frame
	for script in SUITES:
		for method in script.get_script_method_list():
			var test: String = method.name
			if test.begins_with("test_") and (not wanted or wanted in test):
				var began := Time.get_ticks_msec()
				var suite: Suite = script.new()
				root.add_child(suite)
				await suite.call(test)
				suite.check(suite.checks > 0, "it checks something")
				print("%s: %d checks, %d ms" % [test, suite.checks, Time.get_ticks_msec() - began])
				suite.queue_free()
				await process_frame
				count += 1
	if count == 0:
		push_error("no test is named like " + wanted)

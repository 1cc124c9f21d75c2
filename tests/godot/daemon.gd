extends Node
## A real daemon on free ports of its own. It ends with this node, or with Godot.

const Fields := preload("res://addons/shichen/fields.gd")

var address := "127.0.0.1:0"
var folder := DirAccess.create_temp("shichen")

var _binary := OS.get_environment("SHICHEN_BIN")
var _admin: String
var _pid := 0


func _exit_tree() -> void:
	stop()


func path(file: String) -> String:
	return folder.get_current_dir().path_join(file)


func write(file: String, text: String) -> void:
	FileAccess.open(path(file), FileAccess.WRITE).store_string(text)


## Serves shichen.toml. After [method stop], it has the same address and state again.
func start() -> void:
	write("log", "")
	var script := """
		export SHICHEN__STATE__DIR=$1/state SHICHEN__SERVER__LISTEN=$2
		export SHICHEN__ADMIN__LISTEN=127.0.0.1:0
		exec setpriv --pdeathsig KILL "$0" serve --config "$1/shichen.toml" 2>"$1/log"
	"""
	_pid = OS.create_process("bash", ["-c", script, _binary, folder.get_current_dir(), address])
	var listening := RegEx.create_from_string(r"is listening.* public=(\S+) admin=(\S+)\s")
	while OS.is_process_running(_pid):
		var found := listening.search(FileAccess.get_file_as_string(path("log")))
		if found:
			address = found.get_string(1)
			_admin = found.get_string(2)
			return
		await get_tree().process_frame
	push_error("the daemon did not start: " + FileAccess.get_file_as_string(path("log")))


func stop() -> void:
	if _pid:
		OS.kill(_pid)
	_pid = 0


func command(line: String) -> void:
	var output: Array[String] = []
	if OS.execute(_binary, line.split(" ") + PackedStringArray(["--addr", _admin]), output, true):
		push_error("%s: %s" % [line, output])


func fetch(target: String) -> Fields:
	var http := HTTPClient.new()
	http.blocking_mode_enabled = true
	http.connect_to_host(address.get_slice(":", 0), address.get_slice(":", 1).to_int())
	while http.get_status() == HTTPClient.STATUS_CONNECTING:
		http.poll()
	http.request(HTTPClient.METHOD_GET, target, [])
	while http.get_status() == HTTPClient.STATUS_REQUESTING:
		http.poll()
	var body := PackedByteArray()
	while http.get_status() == HTTPClient.STATUS_BODY:
		body.append_array(http.read_response_body_chunk())
	return Fields.parse(body)

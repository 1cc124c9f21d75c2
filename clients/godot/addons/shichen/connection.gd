extends RefCounted
## Feeds a follower from the first daemon that answers, and never stops trying. Nothing here
## blocks: it all moves on in [method poll].

const Estimate := preload("estimate.gd")
const Fields := preload("fields.gd")
const Follower := preload("follower.gd")

const SECOND := 1_000_000
## For a call, and for the WebSocket to open.
const CALL_TIMEOUT := 5 * SECOND
## A longer frame, as when a scene loads, counts as this much of that time.
const MAX_FRAME := SECOND
const MAX_SILENCE := 45 * SECOND
const MIN_BACK_OFF := 200_000
const MAX_BACK_OFF := 5 * SECOND
## Godot adds a ring of the next power of two above this.
const BUFFER_SIZE := (8 << 20) - 1
## INVALID_ARGUMENT, NOT_FOUND and UNIMPLEMENTED.
const REFUSALS: Array[int] = [3, 5, 12]

var state := ShichenClock.State.CONNECTING
## Why it is not connected.
var reason := ""

var _follower: Follower
var _addresses: PackedStringArray
var _query: String
var _tls: TLSOptions

# An attempt on one address makes a round trip, and then opens the socket. Null between attempts.
var _caller: Caller
var _socket: WebSocketPeer
var _decoder: Decoder
var _has_plan := false
var _began_at: int
var _heard_at: int
var _time_to_open: int
var _polled_at := 0

var _turn := 0
var _failures := 0
var _refusal := ""
var _back_off := MIN_BACK_OFF
var _retry_at := 0


func _init(
	follower: Follower, addresses: PackedStringArray, query: String, tls: TLSOptions
) -> void:
	_follower = follower
	_addresses = addresses if addresses else PackedStringArray([""])
	_query = query
	_tls = tls


func poll() -> void:
	var now := Time.get_ticks_usec()
	var frame := mini(now - _polled_at, MAX_FRAME)
	_polled_at = now
	if not _caller:
		if now < _retry_at:
			return
		_caller = Caller.new(_addresses[_turn], _tls)
		_began_at = now
	if not _socket or (now >= _follower.estimate.call_at and now >= _retry_at):
		_poll_call(frame)
	elif _follower.estimate.call_at == Estimate.AT_REST:
		_caller.close()
	if _socket:
		_poll_socket(frame)


func _poll_call(frame: int) -> void:
	var answer := _caller.poll(frame)
	if not answer:
		return
	var now := Time.get_ticks_usec()
	if not answer.has("code"):
		_follower.take_round_trip(answer, _caller.sent_at, now)
	if not answer.has("code") and not answer.faults:
		if not _socket:
			_open_socket()
	elif _socket:
		# The stream may be sound, and will tell if it is not.
		_retry_at = now + CALL_TIMEOUT
	else:
		_fail_at(answer)


func _open_socket() -> void:
	_follower.begin_stream()
	_heard_at = Time.get_ticks_usec()
	_time_to_open = CALL_TIMEOUT
	_socket = WebSocketPeer.new()
	_socket.inbound_buffer_size = BUFFER_SIZE
	_socket.connect_to_url(_caller.socket_url + "?interval=30s&" + _query, _tls)


func _poll_socket(frame: int) -> void:
	var was_opening := _socket.get_ready_state() == WebSocketPeer.STATE_CONNECTING
	_socket.poll()
	var now := Time.get_ticks_usec()
	if was_opening:
		_time_to_open -= frame
		_heard_at = now
	while _decoder or _socket.get_available_packet_count() > 0:
		_heard_at = now
		if not _decoder:
			_decoder = Decoder.new(_socket.get_packet())
		var decoded := _decoder.poll()
		if not decoded:
			return
		_decoder = null
		_follower.take_message(decoded, now)
		var message := decoded.fields
		if message.has("code") or message.faults:
			_fail_at(message)
			return
		if message.has("plan"):
			_has_plan = true
			state = ShichenClock.State.CONNECTED
			reason = ""
	if _socket.get_ready_state() == WebSocketPeer.STATE_CLOSED:
		_fail("the WebSocket was closed")
	elif _time_to_open < 0:
		_fail("the WebSocket did not open in 5 s")
	elif now - _heard_at > MAX_SILENCE:
		_fail("the stream was silent for 45 s")


# Takes an error, or a message with faults.
func _fail_at(message: Fields) -> void:
	if message.faults:
		_fail("the answer has a malformed " + message.faults[0])
	else:
		_fail(message.text("message"), message.integer("code") in REFUSALS)


func _fail(why: String, is_refusal := false) -> void:
	var now := Time.get_ticks_usec()
	why = "%s: %s" % [_addresses[_turn], why]
	if _has_plan:
		_refusal = ""
		if now - _began_at > _back_off:
			_back_off = MIN_BACK_OFF
			_failures = 0
	if is_refusal:
		_refusal = why
	_failures += 1
	var is_round_over := _failures == _addresses.size()
	# One address's failure is no news while the next may have the world.
	if _has_plan or is_round_over:
		state = ShichenClock.State.REFUSED if _refusal else ShichenClock.State.DISCONNECTED
		reason = _refusal if _refusal else why
	_retry_at = now
	if is_round_over:
		_retry_at += randi_range(_back_off >> 1, _back_off)
		_back_off = mini(2 * _back_off, MAX_BACK_OFF)
		_failures = 0
		_refusal = ""
	_turn = (_turn + 1) % _addresses.size()
	_caller = null
	_socket = null
	_decoder = null
	_has_plan = false


## Reads a large message on a worker thread, since a forecast would hold up many frames. In a build
## with no threads, Godot does that work at once.
class Decoder:
	const MAX_BYTES_IN_A_FRAME := 8192

	# The task is given only this, so that it never refers to a decoder that is gone.
	var _result: Array[Follower.Message] = []
	var _task := -1

	func _init(bytes: PackedByteArray) -> void:
		if bytes.size() > MAX_BYTES_IN_A_FRAME:
			_task = WorkerThreadPool.add_task(Decoder._decode.bind(bytes, _result))
		else:
			_decode(bytes, _result)

	func _notification(what: int) -> void:
		if what == NOTIFICATION_PREDELETE and _task >= 0:
			WorkerThreadPool.wait_for_task_completion(_task)

	## Returns null until it is done.
	func poll() -> Follower.Message:
		return _result[0] if _task < 0 or WorkerThreadPool.is_task_completed(_task) else null

	static func _decode(bytes: PackedByteArray, result: Array[Follower.Message]) -> void:
		result.append(Follower.Message.new(Fields.parse(bytes)))


## Asks one daemon for server time. Unlike [HTTPRequest], it can leave the time that connecting
## takes out of a round trip, and keep the connection for the next.
class Caller:
	const MAX_BODY := 4096
	const UNAVAILABLE := "14"
	const PENDING: Array[HTTPClient.Status] = [
		HTTPClient.STATUS_RESOLVING,
		HTTPClient.STATUS_CONNECTING,
		HTTPClient.STATUS_REQUESTING,
		HTTPClient.STATUS_BODY,
	]

	static var _address := RegEx.create_from_string(
		r"(?i)^(?:http(s?)://)?(\[[\da-f:.]+\]|[\w.-]+)(?::(\d{1,5}))?(/[\w./~%-]*)?$"
	)

	var socket_url: String
	## When the last call was made.
	var sent_at: int

	var _host: String
	var _port: int
	var _path: String
	var _tls: TLSOptions
	var _http := HTTPClient.new()
	var _body := PackedByteArray()
	var _is_sent := false
	var _is_calling := false
	var _time_left: int

	func _init(address: String, tls: TLSOptions) -> void:
		var parts := _address.search(address.strip_edges())
		if not parts:
			return
		_tls = tls if parts.get_string(1) else null
		_host = parts.get_string(2)
		_port = parts.get_string(3).to_int() if parts.get_string(3) else (443 if _tls else 80)
		_path = parts.get_string(4).rstrip("/")
		socket_url = "%s://%s:%d%s/v1/plan/socket" % ["wss" if _tls else "ws", _host, _port, _path]

	## Begins a call, or moves it on. Returns null until there is an answer or an error.
	func poll(frame: int) -> Fields:
		if not _host or _port < 1 or _port > 65535:
			return _error("an address is HOST:PORT, or an http:// or https:// URL")
		_http.poll()
		_time_left -= frame
		if not _is_calling:
			_is_calling = true
			_time_left = CALL_TIMEOUT
			if _http.get_status() != HTTPClient.STATUS_CONNECTED:
				_http.connect_to_host(_host.lstrip("[").rstrip("]"), _port, _tls)
		if not _is_sent and _http.get_status() == HTTPClient.STATUS_CONNECTED:
			_is_sent = true
			sent_at = Time.get_ticks_usec()
			_http.request(HTTPClient.METHOD_GET, _path + "/v1/time", [])
			# This sends it. A browser has done so already, and allows one poll a frame.
			if not OS.has_feature("web"):
				_http.poll()
		if _http.get_status() == HTTPClient.STATUS_BODY:
			_body.append_array(_http.read_response_body_chunk())
		return _outcome()

	func close() -> void:
		_http.close()
		_end_call()

	func _outcome() -> Fields:
		var status := _http.get_status()
		if status in [HTTPClient.STATUS_CONNECTED, HTTPClient.STATUS_DISCONNECTED] and _is_sent:
			var answer := Fields.parse(_body)
			_end_call()
			return _error("the answer is not the daemon's") if answer.faults else answer
		if _body.size() > MAX_BODY:
			return _error("the answer is not the daemon's")
		if status == HTTPClient.STATUS_TLS_HANDSHAKE_ERROR:
			return _error("the TLS handshake failed")
		if status not in PENDING:
			return _error("no connection")
		return _error("no answer in 5 s") if _time_left < 0 else null

	func _end_call() -> void:
		_is_calling = false
		_is_sent = false
		_body.clear()

	func _error(why: String) -> Fields:
		close()
		return Fields.new({code = UNAVAILABLE, message = why})

extends RefCounted
## Turns the daemon's messages into a clock that runs smoothly. It has no network and no clock
## of its own: each call is told the monotonic time, [code]now[/code], in microseconds.

const Estimate := preload("estimate.gd")
const Fields := preload("fields.gd")
const Forecast := preload("forecast.gd")
const Instant := preload("instant.gd")
const Plan := preload("plan.gd")

const SECOND := 1_000_000
const EASE_TIME := 250_000
## An error of more than this is a jump, and is not eased.
const MAX_EASED := 2 * SECOND

static var _default_plan := _make_default_plan()

var estimate := Estimate.new()
## Null until the first has come.
var plan: Plan
## From a refusal until the next plan, which may be that of another world with this name.
var is_refused := false
## Goes up whenever the time that is shown is discontinuous.
var jump_count := 0

# What this stream has sent last.
var _labels: Plan.Labels
var _forecast: Forecast
var _previous: Plan

# The wall clock less the monotonic one, when they were last compared.
var _wall_offset := Instant.NEVER

# Server time is eased by a lead that wears off.
var _offset: int
var _lead: int
var _lead_since: int

# Game time blends from where it was, or waits there for the legs. Each is null while it does not.
var _blend_from: Instant
var _blend_since: int
var _wait_at: Instant
# A blend goes back no further than this.
var _limit: Instant


## Returns the clock of a daemon with no config, at a Unix time in microseconds.
static func read_default(wall_clock: int) -> ShichenReading:
	return ShichenReading.new(_default_plan, wall_clock, _default_plan.game_time(wall_clock))


## Needs a plan.
func read(now: int) -> ShichenReading:
	return ShichenReading.new(plan, _server_time(now), _game_time(now))


## Call this before all else on each frame. The monotonic clock may stand still while the device
## sleeps, and then the wall clock gains on it.
func notice_sleep(now: int, wall_clock: int) -> void:
	var gap := wall_clock - now - _wall_offset
	_wall_offset = wall_clock - now
	if gap > MAX_EASED:
		estimate.start_over(estimate.offset + gap, now)
		_jump(_offset + gap)


func begin_stream() -> void:
	_labels = null
	_forecast = null
	_previous = null


## Takes a [code]GetServerTimeResponse[/code], unless it proves to have faults.
func take_round_trip(response: Fields, sent: int, now: int) -> void:
	var server_time := response.time("serverTime").to_usec()
	var step_id := response.id("stepId")
	if response.faults:
		return
	estimate.take_round_trip(server_time, step_id, sent, now)
	if plan and plan.step_id == estimate.step_id:
		_ease_offset(now)


## Takes a message, unless it proves to have faults.
func take_message(message: Message, now: int) -> void:
	var response := message.fields
	if response.faults:
		return
	if message.labels:
		_labels = message.labels
	elif message.forecast:
		_forecast = message.forecast
	elif response.has("plan"):
		var next := Plan.new(response.message("plan"), _labels, _forecast)
		if not response.faults:
			_take_plan(next, now)


func _take_plan(next: Plan, now: int) -> void:
	estimate.take_plan(next, _previous, now)
	if not plan or is_refused or plan.jump_id != next.jump_id:
		is_refused = false
		_jump(estimate.offset)
	else:
		_ease_offset(now)
		if next.legs_json != plan.legs_json:
			_ease_legs(next, now)
	plan = next
	_previous = next


func _server_time(now: int) -> int:
	var left := 1.0 - float(now - _lead_since) / maxi(EASE_TIME, 2 * _lead)
	return now + _offset + roundi(_lead * clampf(left, 0, 1))


func _game_time(now: int) -> Instant:
	var exact := plan.game_time(_server_time(now))
	if _wait_at:
		return exact.later(_wait_at)
	var left := _blend_since + EASE_TIME - now
	if _blend_from and left > 0:
		return exact.plus(_blend_from.minus(exact).scaled(left, EASE_TIME))
	return exact


func _jump(offset: int) -> void:
	jump_count += 1
	_offset = offset
	_lead = 0
	_blend_from = null
	_wait_at = null
	_limit = null


func _ease_offset(now: int) -> void:
	if estimate.offset == _offset:
		return
	var ahead := _server_time(now) - (now + estimate.offset)
	if absi(ahead) <= MAX_EASED:
		_lead = ahead
		_lead_since = now
	elif plan.game_time(now + estimate.offset).equals(_game_time(now)):
		_lead = 0
	else:
		_jump(estimate.offset)
	_offset = estimate.offset


func _ease_legs(next: Plan, now: int) -> void:
	var t := _server_time(now)
	var game := _game_time(now)
	var goal := next.game_time(t)
	var second_ago := plan.game_time(t - SECOND)
	_limit = second_ago.later(_limit) if _limit else second_ago
	_wait_at = null
	_blend_from = game
	_blend_since = now
	if game.is_before(goal):
		var is_far_behind := game.later(plan.game_time(t)).is_before(next.game_time(t - MAX_EASED))
		if is_far_behind and plan.game_time(t + MAX_EASED).is_before(goal):
			_jump(_offset)
	elif not next.game_time(t + MAX_EASED).is_before(game):
		_wait_at = game
	elif goal.is_before(_limit):
		_jump(_offset)


static func _make_default_plan() -> Plan:
	var branches := "子丑寅卯辰巳午未申酉戌亥".split()
	var labels: Array[Dictionary] = []
	for hour in 24:
		var text := "%s（%d时）" % [branches[((hour + 1) >> 1) % 12], hour]
		labels.append({startMinute = hour * 60.0, texts = [text]})
	var epoch := "1970-01-01T00:00:00Z"
	var json := {
		serverTime = epoch,
		legs = [{anchorTime = epoch, rateNumerator = "6", rateDenominator = "1"}],
		daylight =
		{
			dawnStart = 180.0,
			dawnEnd = 420.0,
			duskStart = 1080.0,
			duskEnd = 1260.0,
			sunrise = 210.0,
			sunset = 1260.0,
		},
	}
	var texts := Plan.Labels.new(Fields.new({branchNames = Array(branches), labels = labels}))
	return Plan.new(Fields.new(json), texts, null)


## A [code]WatchPlanResponse[/code], with any large part read. It can be made on any thread.
class Message:
	var fields: Fields
	var labels: Plan.Labels
	var forecast: Forecast

	func _init(response: Fields) -> void:
		fields = response
		if response.has("labels"):
			labels = Plan.Labels.new(response.message("labels"))
		elif response.has("forecast"):
			forecast = Forecast.new(response.message("forecast"))

extends RefCounted
## Reads a message in protobuf's JSON, in which a field that is left out has its default.
##
## A bad field is noted in [member faults], and read as a harmless value. So a reader goes
## straight through a message, and asks at the end whether to keep the result.

const Fields := preload("fields.gd")
const Instant := preload("instant.gd")

const MAX_INT := 9_223_372_036_854_775_807

static var _timestamp := RegEx.create_from_string(
	r"^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?Z$"
)

## The names of the bad fields. The messages within this one share the list.
var faults: Array[String]
var json: Dictionary


func _init(value: Variant, shared_faults: Array[String] = []) -> void:
	faults = shared_faults
	json = _typed(value, {}, "message")


static func parse(bytes: PackedByteArray) -> Fields:
	var parser := JSON.new()
	var is_json := parser.parse(bytes.get_string_from_utf8()) == OK
	return Fields.new(parser.data if is_json else null)


func require(is_right: bool, key: String) -> void:
	if not is_right:
		faults.append(key)


func has(key: String) -> bool:
	return json.get(key) != null


func flag(key: String) -> bool:
	return _field(key, false)


func text(key: String) -> String:
	return _field(key, "")


## An id may not fit in a signed integer, so it stays text.
func id(key: String) -> String:
	return _field(key, "0")


func integer(key: String, low := -MAX_INT, high := MAX_INT) -> int:
	return _integer(json[key] if has(key) else 0.0, key, low, high)


func minute_of_day(key: String) -> int:
	return integer(key, 0, Instant.MINUTES_PER_DAY - 1)


func time(key: String) -> Instant:
	var found := _timestamp.search(text(key))
	if not found:
		faults.append(key)
		return Instant.new(0, 0)
	var seconds := Time.get_unix_time_from_datetime_string(found.get_string(1))
	require(Time.get_datetime_string_from_unix_time(seconds) == found.get_string(1), key)
	var nanos := found.get_string(2).rpad(9, "0").to_int()
	return Instant.from_usec(seconds * 1_000_000).plus(Instant.new(0, nanos))


func message(key: String) -> Fields:
	return Fields.new(_field(key, {}), faults)


func list(key: String) -> Array:
	return _field(key, [])


func messages(key: String) -> Array[Fields]:
	var result: Array[Fields] = []
	for value: Variant in list(key):
		result.append(Fields.new(value, faults))
	return result


func texts(key: String) -> PackedStringArray:
	var result := PackedStringArray()
	for value: Variant in list(key):
		var item: String = _typed(value, "", key)
		result.append(item)
	return result


func integers(key: String, low: int, high: int) -> PackedInt64Array:
	var result := PackedInt64Array()
	for value: Variant in list(key):
		result.append(_integer(value, key, low, high))
	return result


## Reads numbers from 0 to 1.
func shares(key: String) -> PackedFloat64Array:
	var result := PackedFloat64Array()
	for value: Variant in list(key):
		var share: float = _typed(value, 0.0, key)
		require(share >= 0.0 and share <= 1.0, key)
		result.append(share)
	return result


func _field(key: String, default: Variant) -> Variant:
	return _typed(json[key], default, key) if has(key) else default


func _typed(value: Variant, default: Variant, key: String) -> Variant:
	if typeof(value) == typeof(default):
		return value
	faults.append(key)
	return default


# A 64-bit integer comes as a string, and Godot reads any other as a float.
func _integer(value: Variant, key: String, low: int, high: int) -> int:
	if value is String:
		var digits: String = value
		if digits.is_valid_int() and absf(digits.to_float()) < MAX_INT:
			var whole := digits.to_int()
			if whole >= low and whole <= high:
				return whole
	elif value is float:
		var number: float = value
		if number == int(number) and number >= low and number <= high:
			return int(number)
	faults.append(key)
	return low

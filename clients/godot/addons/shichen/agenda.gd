extends RefCounted
## Knows when each cycle, region and event next changes, so that a frame looks only at those that
## have. It is for one forecast, and for time that goes forward.

const Forecast := preload("forecast.gd")

## The name of each cycle, region and event.
var names := PackedStringArray()

# For game time and for server time, [minutes, nanos, place in _lists] of each list, soonest first.
var _queues: Array[Array] = [[], []]
var _lists: Array[Forecast.Instants] = []


func _init(forecast: Forecast, moment: Forecast.Moment) -> void:
	for name in forecast.cycles:
		_add(name, forecast.cycles[name].phases.changes, moment)
	for name in forecast.regions:
		_add(name, forecast.regions[name].kinds.changes, moment)
	for name in forecast.events:
		_add(name, forecast.events[name].edges, moment)


## Returns the names of those that have changed since the last call.
func advance(moment: Forecast.Moment) -> PackedStringArray:
	var changed := PackedStringArray()
	for queue in _queues:
		while queue:
			var place: int = queue[0][2]
			var now := _lists[place].now(moment)
			if queue[0] > [now.minutes, now.nanos, place]:
				break
			queue.pop_front()
			changed.append(names[place])
			_enqueue(place, moment)
	return changed


func _add(name: String, list: Forecast.Instants, moment: Forecast.Moment) -> void:
	names.append(name)
	_lists.append(list)
	_enqueue(_lists.size() - 1, moment)


func _enqueue(place: int, moment: Forecast.Moment) -> void:
	var list := _lists[place]
	var next := list.passed(moment)
	if next < list.size():
		var entry := [list.at(next).minutes, list.at(next).nanos, place]
		var queue := _queues[int(list.is_server_time)]
		queue.insert(queue.bsearch(entry), entry)

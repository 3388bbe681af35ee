# A duel across a wall, with prediction, interpolation and rewound hits. Each `report` is all that
# Waylay asks of it. Its arguments are a peer's name, the server's address, and two times in ms.
extends Node

const STEP := 0.1
const ARENA := 8.0
const WALL := 1.0
const RADIUS := 0.4
const TICK_MS := 1000.0 / 60.0
const SPAWNS := {"ana": Vector2(-6, -4), "ben": Vector2(6, 4)}

var me: String
var buffer: float
var max_rewind: float
var tick := 0
# By tick of the server, the players' positions: all of them there, and the snapshots on a client.
var worlds := {}

# On the server, by name.
var players := {}
var inputs := {}
var applied := {}

# On a client.
var position := Vector2.ZERO
var run := 1
var unacknowledged := []
var newest := -1
var offset := -INF


func _ready() -> void:
	var arguments := Array(OS.get_cmdline_args()).slice(-4, -1)
	me = arguments[0]
	buffer = float(arguments[2]) / TICK_MS
	max_rewind = float(arguments[3]) / TICK_MS
	randomize()
	var peer := NetworkedMultiplayerENet.new()
	if me == "server":
		peer.create_server(7777)
	else:
		peer.create_client(arguments[1], 7777)
		position = SPAWNS[me]
	get_tree().network_peer = peer


func _physics_process(_delta: float) -> void:
	tick += 1
	if me == "server":
		serve()
	elif get_tree().get_network_connected_peers().size() > 0:
		play()


func report(fields: Dictionary) -> void:
	print("@waylay ", JSON.print(fields))


func xy(point: Vector2) -> Array:
	return [point.x, point.y]


func moved(from: Vector2, input: Dictionary) -> Vector2:
	return Vector2(from.x, clamp(from.y + input.run * STEP, -ARENA, ARENA))


func is_covered(from: Vector2, to: Vector2) -> bool:
	return abs(lerp(from.y, to.y, from.x / (from.x - to.x))) < WALL


# Between the two nearest worlds. Past either end, the players stand still.
func world_at(time: float) -> Dictionary:
	var before: int = worlds.keys()[0]
	for after in worlds:
		if after > time and before <= time:
			var world := {}
			for player in worlds[before]:
				var share: float = (time - before) / (after - before)
				world[player] = worlds[before][player].linear_interpolate(worlds[after][player], share)
			return world
		if after <= time:
			before = after
	return worlds[before]


func serve() -> void:
	for player in inputs:
		for _step in 2 if inputs[player].size() > 3 else min(inputs[player].size(), 1):
			var input: Dictionary = inputs[player].pop_front()
			applied[player] = input.number
			players[player] = moved(players[player], input)
			if input.has("aim"):
				judge(player, input)
	for player in players:
		report({"truth": {player: xy(players[player])}})
	worlds[tick] = players.duplicate()
	worlds.erase(tick - 120)
	if tick % 3 == 0:
		rpc_unreliable("take_snapshot", tick, players, applied)


func judge(shooter: String, input: Dictionary) -> void:
	var rewind := clamp(tick - input.seen, 0.0, max_rewind)
	var verdict := {"by": shooter, "shot": input.number, "rewind_ms": rewind * TICK_MS}
	var past := world_at(tick - rewind)
	for player in past:
		if player != shooter and past[player].distance_to(input.aim) <= RADIUS:
			verdict.target = player
			verdict.covered = is_covered(players[shooter], players[player])
			# The victim cannot predict this.
			players[player].x += 0.25 * sign(players[player].x) * (-1 if abs(players[player].x) > 7 else 1)
	report({"verdict": verdict})


master func take_inputs(player: String, sent: Array) -> void:
	if not players.has(player):
		players[player] = SPAWNS[player]
		inputs[player] = []
		applied[player] = 0
	for input in sent:
		if input.number > (inputs[player].back().number if inputs[player] else applied[player]):
			inputs[player].append(input)


func play() -> void:
	if position.y * run >= ARENA or randf() < 0.013:
		run = -run
	var input := {"number": tick, "run": run}
	position = moved(position, input)
	var seen := tick + offset - buffer
	var world := world_at(seen) if worlds else {}
	for player in world:
		report({"shown": {player: xy(position if player == me else world[player])}})
		if player != me and not is_covered(position, world[player]) and randf() < 0.033:
			input.aim = world[player]
			input.seen = min(seen, newest)
			var line := [xy(position), xy(input.aim)]
			report({"claim": {"shot": tick, "target": player, "line": line}})
	unacknowledged.append(input)
	rpc_unreliable_id(1, "take_inputs", me, unacknowledged.slice(0, 11))


puppet func take_snapshot(time: int, world: Dictionary, acknowledged: Dictionary) -> void:
	if time <= newest or not world.has(me):
		return
	newest = time
	offset = max(offset, time - tick)
	worlds[time] = world
	if worlds.size() > 30:
		worlds.erase(worlds.keys()[0])

	while unacknowledged and unacknowledged[0].number <= acknowledged[me]:
		unacknowledged.pop_front()
	var predicted := position
	position = world[me]
	for input in unacknowledged:
		position = moved(position, input)
	report({"correction": {me: {"from": xy(predicted), "to": xy(position)}}})

# An echo server on Godot 3, or with the word `server` a client of the peer of that name.
extends Node

const PORT = 7777

var is_connected = false


func _ready():
	randomize()
	var peer = NetworkedMultiplayerENet.new()
	if "server" in OS.get_cmdline_args():
		peer.create_client("server", PORT)
	else:
		peer.create_server(PORT)
	get_tree().network_peer = peer
	get_tree().connect("connected_to_server", self, "set", ["is_connected", true])


func _physics_process(_delta):
	if is_connected:
		rpc_unreliable_id(1, "ping", OS.get_ticks_msec(), randi())


remote func ping(sent, noise):
	rpc_unreliable_id(get_tree().get_rpc_sender_id(), "pong", sent, noise)


remote func pong(sent, _noise):
	var sample = {"rtt_ms": OS.get_ticks_msec() - sent}
	print("@waylay ", JSON.print({"count": {"echoes": 1}, "sample": sample}))

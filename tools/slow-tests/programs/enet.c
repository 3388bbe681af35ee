/* An echo server on ENet, or with an address a client of one. Pings are reliable. */
#include <enet/enet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PORT = 7777, TICK_MS = 17, REPORT_EVERY = 60 };

struct ping {
    enet_uint32 sent;
    int noise;
};

static void take(ENetEvent *event, int is_server) {
    static unsigned echoes;
    struct ping ping;
    if (is_server) {
        enet_peer_send(event->peer, 0, enet_packet_create(event->packet->data, sizeof ping, 0));
    } else if (++echoes % REPORT_EVERY == 0) {
        memcpy(&ping, event->packet->data, sizeof ping);
        printf("@waylay {\"count\": {\"echoes\": %d}, \"sample\": {\"rtt_ms\": %u}}\n",
               REPORT_EVERY, enet_time_get() - ping.sent);
        fflush(stdout);
    }
    enet_packet_destroy(event->packet);
}

int main(int count, char **arguments) {
    int is_server = count < 2;
    ENetAddress address = {.host = ENET_HOST_ANY, .port = PORT};
    if (enet_initialize() || (!is_server && enet_address_set_host(&address, arguments[1]))) {
        return 1;
    }
    ENetHost *host = enet_host_create(is_server ? &address : NULL, 64, 1, 0, 0);
    ENetPeer *server = is_server ? NULL : enet_host_connect(host, &address, 1, 0);
    srand(time(NULL));
    for (enet_uint32 due = enet_time_get();; due += TICK_MS) {
        ENetEvent event;
        for (int wait; (wait = due - enet_time_get()) > 0;) {
            if (enet_host_service(host, &event, wait) > 0 && event.type == ENET_EVENT_TYPE_RECEIVE) {
                take(&event, is_server);
            }
        }
        struct ping ping = {enet_time_get(), rand()};
        if (server && server->state == ENET_PEER_STATE_CONNECTED) {
            enet_peer_send(server, 0, enet_packet_create(&ping, sizeof ping, ENET_PACKET_FLAG_RELIABLE));
        }
    }
}

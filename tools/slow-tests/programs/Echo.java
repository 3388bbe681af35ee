import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** An echo server on the JVM, or with an address a client of one. */
final class Echo {
    private static final int PORT = 7777;

    public static void main(String[] arguments) throws IOException {
        boolean isServer = arguments.length == 0;
        try (DatagramSocket socket = new DatagramSocket(isServer ? PORT : 0)) {
            if (!isServer) {
                socket.connect(new InetSocketAddress(arguments[0], PORT));
                Executors.newScheduledThreadPool(2)
                        .scheduleAtFixedRate(() -> ping(socket), 0, 16_667, TimeUnit.MICROSECONDS);
            }
            while (true) {
                // Large enough to keep the collector busy.
                DatagramPacket packet = new DatagramPacket(new byte[1 << 18], 1 << 18);
                socket.receive(packet);
                if (isServer) {
                    socket.send(packet);
                    continue;
                }
                double rtt = (System.nanoTime() - ByteBuffer.wrap(packet.getData()).getLong()) / 1e6;
                System.out.println("@waylay {\"count\": {\"echoes\": 1}, \"sample\": {\"rtt_ms\": " + rtt + "}}");
            }
        }
    }

    private static void ping(DatagramSocket socket) {
        ByteBuffer ping = ByteBuffer.allocate(28).putLong(System.nanoTime());
        ping.putLong(new SecureRandom().nextLong()).putDouble(Math.random()).putInt(new Object().hashCode());
        try {
            socket.send(new DatagramPacket(ping.array(), ping.position()));
        } catch (IOException error) {
            throw new IllegalStateException(error);
        }
    }
}

using System;
using System.Diagnostics;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Threading.Tasks;

/// <summary>An echo server on Mono, or with an address a client of one.</summary>
static class Echo
{
    const int Port = 7777;
    static readonly Stopwatch Clock = Stopwatch.StartNew();

    static void Main(string[] arguments)
    {
        bool isServer = arguments.Length == 0;
        var socket = new UdpClient(isServer ? Port : 0);
        if (!isServer)
        {
            socket.Connect(arguments[0], Port);
            Task.Run(() => Ping(socket));
        }
        for (IPEndPoint from = null; ;)
        {
            byte[] data = socket.Receive(ref from);
            if (isServer)
            {
                socket.Send(data, data.Length, from);
                continue;
            }
            long rtt = Clock.ElapsedMilliseconds - BitConverter.ToInt64(data, 0);
            Console.WriteLine("@waylay {\"count\": {\"echoes\": 1}, \"sample\": {\"rtt_ms\": " + rtt + "}}");
        }
    }

    static async Task Ping(UdpClient socket)
    {
        for (int tick = 0; ; tick++)
        {
            byte[] ping = BitConverter.GetBytes(Clock.ElapsedMilliseconds).Concat(Guid.NewGuid().ToByteArray()).ToArray();
            await socket.SendAsync(ping, ping.Length);
            await Task.Delay(17);
            if (tick % 100 == 0)
            {
                // The collector stops the other threads with signals.
                GC.Collect();
            }
        }
    }
}

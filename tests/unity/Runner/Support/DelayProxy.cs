using System.Net;
using System.Net.Sockets;
using System.Threading.Channels;

namespace Shichen.Tests;

/// <summary>Makes a daemon seem far away: each byte takes the latency, each way.</summary>
internal sealed class DelayProxy : IDisposable
{
    private readonly TcpListener listener = new(IPAddress.Loopback, 0);
    private readonly IPEndPoint target;
    private readonly TimeSpan latency;

    public DelayProxy(string target, TimeSpan latency)
    {
        this.target = IPEndPoint.Parse(target);
        this.latency = latency;
        listener.Start();
        _ = AcceptAsync();
    }

    public string Address => listener.LocalEndpoint.ToString()!;

    public void Dispose() => listener.Dispose();

    private async Task AcceptAsync()
    {
        while (true)
        {
            _ = RelayAsync(await listener.AcceptTcpClientAsync());
        }
    }

    private async Task RelayAsync(TcpClient accepted)
    {
        using var near = accepted;
        using var far = new TcpClient { NoDelay = true };
        near.NoDelay = true;
        await far.ConnectAsync(target);
        await Task.WhenAny(ForwardAsync(near.GetStream(), far.GetStream()), ForwardAsync(far.GetStream(), near.GetStream()));
    }

    private async Task ForwardAsync(Stream from, Stream to)
    {
        var inFlight = System.Threading.Channels.Channel.CreateUnbounded<(Task Arrival, byte[] Bytes)>();
        _ = ReadAsync(from, inFlight.Writer);
        await foreach (var (arrival, bytes) in inFlight.Reader.ReadAllAsync())
        {
            await arrival;
            await to.WriteAsync(bytes);
        }
    }

    private async Task ReadAsync(Stream from, ChannelWriter<(Task Arrival, byte[] Bytes)> inFlight)
    {
        try
        {
            var buffer = new byte[65_536];
            while (await from.ReadAsync(buffer) is var length and > 0)
            {
                inFlight.TryWrite((Task.Delay(latency), buffer[..length]));
            }
        }
        finally
        {
            inFlight.Complete();
        }
    }
}

using System.Net;
using System.Net.Sockets;

namespace Shichen.Tests;

/// <summary>Serves each connection on a thread of its own, and then closes it.</summary>
internal sealed class LoopbackServer : IDisposable
{
    private readonly TcpListener listener = new(IPAddress.Loopback, 0);
    private readonly Action<NetworkStream> serve;
    private int accepted;
    private int open;

    public LoopbackServer(Action<NetworkStream> serve)
    {
        this.serve = serve;
        listener.Start();
        _ = Task.Run(AcceptAsync);
    }

    public string Address => listener.LocalEndpoint.ToString();

    public int AcceptedConnections => Volatile.Read(ref accepted);

    public int OpenConnections => Volatile.Read(ref open);

    /// <summary>Reads until the other side closes.</summary>
    public static void StaySilent(Stream client) => client.CopyTo(Stream.Null);

    /// <summary>A server that sends these bytes whatever it is asked, and then nothing more.</summary>
    public static LoopbackServer Answering(byte[] answer) => new(client =>
    {
        client.Write(answer, 0, answer.Length);
        StaySilent(client);
    });

    public void Dispose() => listener.Stop();

    private async Task AcceptAsync()
    {
        while (true)
        {
            var client = await listener.AcceptTcpClientAsync();
            _ = Task.Factory.StartNew(() => Serve(client), TaskCreationOptions.LongRunning);
        }
    }

    private void Serve(TcpClient client)
    {
        Interlocked.Increment(ref accepted);
        Interlocked.Increment(ref open);
        try
        {
            client.NoDelay = true;
            serve(client.GetStream());
        }
        finally
        {
            client.Dispose();
            Interlocked.Decrement(ref open);
        }
    }
}

#nullable enable

using System;
using System.IO;
using System.Net;
using System.Net.Security;
using System.Net.Sockets;
using System.Threading;
using System.Threading.Tasks;

namespace Shichen
{
    /// <summary>
    /// One blocking TCP or TLS connection, which cancellation closes. On Mono that is the only sure way to end a read.
    /// </summary>
    internal sealed class TcpConnection : IDisposable
    {
        /// <summary>The longest wait for a connection or an answer.</summary>
        public const long CallTimeout = 5 * Nanos.Second;

        private readonly Socket socket;
        private readonly CancellationTokenRegistration cancellation;
        private readonly Stream stream;
        private readonly TimedInput timedInput;

        public TcpConnection(Endpoint endpoint, CancellationToken stop)
        {
            socket = Connect(endpoint, stop);
            cancellation = stop.Register(CloseSocket);
            try
            {
                // Nagle's delay would skew the round trips.
                socket.NoDelay = true;
                socket.SendTimeout = Nanos.ToTimeout(CallTimeout);
                stream = new NetworkStream(socket);
                if (endpoint.Url.Scheme == Uri.UriSchemeHttps)
                {
                    var tls = new SslStream(stream, false, endpoint.ValidateCertificate);
                    stream = tls;
                    Handshake(tls, endpoint.Host, stop);
                }

                timedInput = new TimedInput(socket, stream);
                Input = new BufferedStream(timedInput);
            }
            catch
            {
                Dispose();
                throw;
            }
        }

        public Stream Input { get; }

        /// <summary>All that is read from now on must come within the time for one call.</summary>
        public void ExpectAnswer(string method) => timedInput.LimitTotal(CallTimeout, TimeoutReason($"answer to {method}"));

        /// <summary>From now on reading may go on for ever, as long as no pause is longer than this.</summary>
        public void AllowSilence(long longest) =>
            timedInput.LimitSilence(longest, $"timed out: the stream was silent for {InSeconds(longest)}");

        public void Send(byte[] bytes) => stream.Write(bytes, 0, bytes.Length);

        public void Dispose()
        {
            cancellation.Dispose();
            CloseSocket();
            stream?.Dispose();
        }

        // Each address gets a socket of its own family: some mobile networks have IPv6 only.
        private static Socket Connect(Endpoint endpoint, CancellationToken stop)
        {
            var lookup = IPAddress.TryParse(endpoint.Host, out var literal)
                ? Task.FromResult(new[] { literal })
                : Dns.GetHostAddressesAsync(endpoint.Host);
            Await(lookup, "address for the host's name", stop);
            Exception failure = new IOException("the host has no address");
            foreach (var address in lookup.Result)
            {
                stop.ThrowIfCancellationRequested();
                Socket? socket = null;
                try
                {
                    socket = new Socket(address.AddressFamily, SocketType.Stream, ProtocolType.Tcp);
                    Await(socket.ConnectAsync(address, endpoint.Url.Port), "connection", stop);
                    return socket;
                }
                catch (Exception error) when (error is AggregateException or SocketException or TimeoutException or OperationCanceledException)
                {
                    socket?.Dispose();
                    failure = error;
                }
            }

            throw failure;
        }

        private static void Handshake(SslStream tls, string host, CancellationToken stop)
        {
            try
            {
                Await(tls.AuthenticateAsClientAsync(host), "TLS handshake", stop);
            }
            catch (AggregateException error)
            {
                // Mono gives only an error code, and then a line with a path of its own sources.
                var detail = RootCause.Of(error).Message.Split('\n')[0];
                throw new IOException($"the TLS handshake failed; does this port speak TLS, and is its certificate trusted? ({detail})");
            }
        }

        private static void Await(Task task, string awaited, CancellationToken stop)
        {
            // An abandoned task fails later, and Unity's crash reporters would log that.
            task.ContinueWith(failed => failed.Exception, CancellationToken.None, TaskContinuationOptions.OnlyOnFaulted, TaskScheduler.Default);
            if (!task.Wait(Nanos.ToTimeout(CallTimeout), stop))
            {
                throw new TimeoutException(TimeoutReason(awaited));
            }
        }

        private static string TimeoutReason(string awaited) => $"timed out: no {awaited} within {InSeconds(CallTimeout)}";

        private static string InSeconds(long span) => FormattableString.Invariant($"{(double)span / Nanos.Second} s");

        private void CloseSocket()
        {
            try
            {
                // Closing alone does not wake a blocked read on every platform.
                socket.Shutdown(SocketShutdown.Both);
            }
            catch (Exception error) when (error is SocketException or ObjectDisposedException)
            {
                // It is down already.
            }

            socket.Dispose();
        }
    }
}

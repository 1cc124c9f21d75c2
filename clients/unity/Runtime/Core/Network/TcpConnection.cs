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

    /// <summary>
    /// What a socket receives, under a time limit. Each runtime has its own obscure words for a read that timed out,
    /// so this throws a <see cref="TimeoutException"/> that says what did not come.
    /// </summary>
    internal sealed class TimedInput : Stream
    {
        private readonly Socket socket;
        private readonly Stream source;
        private Func<long> timeLeft = () => 0;
        private string timeoutReason = "";

        /// <summary>The source reads from the socket, perhaps through TLS. Set a limit before the first read.</summary>
        public TimedInput(Socket socket, Stream source)
        {
            this.socket = socket;
            this.source = source;
        }

        public override bool CanRead => true;

        public override bool CanSeek => false;

        public override bool CanWrite => false;

        public override long Length => throw new NotSupportedException();

        public override long Position
        {
            get => throw new NotSupportedException();
            set => throw new NotSupportedException();
        }

        /// <summary>Limits all reads from now on together, so that an answer that trickles in is late too.</summary>
        public void LimitTotal(long longest, string reason)
        {
            var deadline = Nanos.Monotonic() + longest;
            timeLeft = () => deadline - Nanos.Monotonic();
            timeoutReason = reason;
        }

        /// <summary>Limits each read by itself.</summary>
        public void LimitSilence(long longest, string reason)
        {
            timeLeft = () => longest;
            timeoutReason = reason;
        }

        public override int Read(byte[] buffer, int offset, int count)
        {
            var left = timeLeft();
            if (left <= 0)
            {
                throw new TimeoutException(timeoutReason);
            }

            socket.ReceiveTimeout = Nanos.ToTimeout(left);
            try
            {
                return source.Read(buffer, offset, count);
            }
            catch (Exception error) when (IsTimeout(error))
            {
                throw new TimeoutException(timeoutReason);
            }
        }

        public override void Flush()
        {
        }

        public override long Seek(long offset, SeekOrigin origin) => throw new NotSupportedException();

        public override void SetLength(long value) => throw new NotSupportedException();

        public override void Write(byte[] buffer, int offset, int count) => throw new NotSupportedException();

        // Mono reports it as a read that would block.
        private static bool IsTimeout(Exception error) =>
            RootCause.Of(error) is SocketException { SocketErrorCode: SocketError.TimedOut or SocketError.WouldBlock };
    }

    internal static class RootCause
    {
        /// <summary>
        /// The innermost exception. GetBaseException stops short of it inside an AggregateException, which is how Mono
        /// throws whatever goes wrong under TLS.
        /// </summary>
        public static Exception Of(Exception error) => error.InnerException is { } inner ? Of(inner) : error;
    }
}

#nullable enable

using System;
using System.IO;
using System.Net.Sockets;

namespace Shichen
{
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
}

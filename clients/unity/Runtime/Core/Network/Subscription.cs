#nullable enable

using System;
using System.IO;
using System.Threading;

namespace Shichen
{
    /// <summary>A WatchClock stream, read on a thread of its own. It keeps only the newest clock.</summary>
    internal sealed class Subscription : IDisposable
    {
        // The stream has a connection to itself, so only its silence shows that a router has dropped it.
        private const long Heartbeat = 30 * Nanos.Second;
        private const long LongestSilence = 45 * Nanos.Second;

        private readonly Channel channel;
        private ClockMessage? newest;
        private volatile Exception? failure;

        public Subscription(Endpoint endpoint, Requests requests, WakeSignal wakeSignal, CancellationToken stop)
        {
            channel = new Channel(endpoint, stop);
            try
            {
                var stream = channel.Start("WatchClock", requests.WatchClock(Heartbeat));
                channel.Connect().AllowSilence(LongestSilence);
                new Thread(() => Read(stream, wakeSignal)) { Name = "shichen stream", IsBackground = true }.Start();
            }
            catch
            {
                channel.Dispose();
                throw;
            }
        }

        /// <summary>The clock that came since the last call, if any. Throws once the stream has ended.</summary>
        public ClockMessage? Take() => failure is { } error ? throw error : Interlocked.Exchange(ref newest, null);

        public void Dispose() => channel.Dispose();

        private void Read(GrpcWebResponse stream, WakeSignal wakeSignal)
        {
            try
            {
                while (stream.ReadMessage() is { } message)
                {
                    Volatile.Write(ref newest, Responses.Clock(message));
                    wakeSignal.Set();
                }

                failure = new EndOfStreamException("the stream ended");
            }
            catch (Exception error)
            {
                failure = error;
            }

            wakeSignal.Set();
        }
    }
}

#nullable enable

using System;
using System.Collections.Concurrent;
using System.Threading;

namespace Shichen
{
    /// <summary>What the network threads hand to the game's. Readers never wait.</summary>
    internal sealed class Shared
    {
        // A game need not pump at all, so the queue must not grow for ever.
        private const int MaxQueuedChanges = 32;

        private readonly ConcurrentQueue<Connection> changes = new();
        private readonly object connectionWriters = new();
        private volatile Connection connection = new(ConnectionState.Connecting, "", "");
        private DisplayState face = DisplayState.BeforeContact(Nanos.FromUtc(DateTime.UtcNow) - Nanos.Monotonic());
        private bool isClosed;

        public DisplayState DisplayState => Volatile.Read(ref face);

        public Connection Connection => connection;

        public void UpdateFace(Func<DisplayState, DisplayState> successor)
        {
            DisplayState seen;
            do
            {
                seen = DisplayState;
            }
            while (Interlocked.CompareExchange(ref face, successor(seen), seen) != seen);
        }

        public void SetConnection(Connection next)
        {
            lock (connectionWriters)
            {
                if (isClosed)
                {
                    return;
                }

                // One more failure, in other words or at another address, is not news.
                var hasMoved = next.State == ConnectionState.Connected && next.Address != connection.Address;
                if (next.State != connection.State || hasMoved)
                {
                    changes.Enqueue(next);
                }

                if (changes.Count > MaxQueuedChanges)
                {
                    changes.TryDequeue(out _);
                }

                connection = next;
            }
        }

        public Connection? TakeConnectionChange() => changes.TryDequeue(out var change) ? change : null;

        /// <summary>The last word on the connection, whatever a network thread is still finishing.</summary>
        public void Close()
        {
            lock (connectionWriters)
            {
                SetConnection(new Connection(ConnectionState.Disconnected, "", "the follower was disposed"));
                isClosed = true;
            }
        }
    }
}

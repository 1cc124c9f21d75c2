#nullable enable

namespace Shichen
{
    /// <summary>A follower's connection at one moment.</summary>
    public sealed class Connection
    {
        internal Connection(ConnectionState state, string address, string reason)
        {
            State = state;
            Address = address;
            Reason = reason;
        }

        /// <summary>How it stands.</summary>
        public ConnectionState State { get; }

        /// <summary>The address that answered or was last tried. Empty if none was.</summary>
        public string Address { get; }

        /// <summary>What went wrong. Empty while connecting or connected.</summary>
        public string Reason { get; }

        /// <summary>A line for a log.</summary>
        public override string ToString() =>
            State + (Address.Length > 0 ? $" ({Address})" : "") + (Reason.Length > 0 ? $": {Reason}" : "");
    }

    /// <summary>How a follower's connection stands. It never stops trying.</summary>
    public enum ConnectionState
    {
        /// <summary>The first try at each address is not over yet.</summary>
        Connecting,

        /// <summary>Subscribed, and in step.</summary>
        Connected,

        /// <summary>No daemon answers. The clock runs on from what it knows.</summary>
        Disconnected,

        /// <summary>A daemon refuses the request itself, as for an unknown world.</summary>
        Refused,
    }
}

#nullable enable

namespace Shichen
{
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

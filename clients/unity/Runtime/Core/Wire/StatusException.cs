#nullable enable

using System.IO;

namespace Shichen
{
    /// <summary>A gRPC status other than OK.</summary>
    internal sealed class StatusException : IOException
    {
        private const string InvalidArgument = "3";
        private const string NotFound = "5";
        private const string Unimplemented = "12";

        public StatusException(string code, string? message)
            : base(message ?? DefaultMessage(code))
        {
            // A daemon that lacks a method gives no message. Whatever else lacks it explains itself.
            State = code switch
            {
                Unimplemented when message is null => ConnectionState.DaemonTooOld,
                InvalidArgument or NotFound or Unimplemented => ConnectionState.Refused,
                _ => ConnectionState.Disconnected,
            };
        }

        /// <summary>What it means for the connection.</summary>
        public ConnectionState State { get; }

        private static string DefaultMessage(string code) =>
            code == Unimplemented ? "this daemon is too old to serve plans; upgrade it" : $"the gRPC status is {code}";
    }
}

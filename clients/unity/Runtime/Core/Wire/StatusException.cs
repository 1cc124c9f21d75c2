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
            : base(message ?? $"the gRPC status is {code}")
        {
            State = code is InvalidArgument or NotFound or Unimplemented ? ConnectionState.Refused : ConnectionState.Disconnected;
        }

        /// <summary>What it means for the connection.</summary>
        public ConnectionState State { get; }
    }
}

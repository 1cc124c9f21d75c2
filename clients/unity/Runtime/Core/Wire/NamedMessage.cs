#nullable enable

namespace Shichen
{
    /// <summary>Reads shichen.v1.Named.</summary>
    internal static class NamedMessage
    {
        /// <summary>Of months, of weekdays, of seasons, and of one cycle's phases.</summary>
        public const int MaxInAList = 400;

        /// <summary>`place` is the number that it must have.</summary>
        public static Named Read(ProtoReader reader, int place)
        {
            var number = 0L;
            var name = "";
            var text = "";
            while (reader.Next())
            {
                switch (reader.Field)
                {
                    case 1: number = reader.AsInt64(int.MinValue, int.MaxValue); break;
                    case 2: name = reader.AsString(); break;
                    case 3: text = reader.AsString(); break;
                }
            }

            return number == place ? new Named(place, name, text) : throw ProtoReader.Malformed("a name whose number is not its place");
        }
    }
}

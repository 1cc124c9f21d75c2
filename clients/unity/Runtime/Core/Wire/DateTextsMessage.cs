#nullable enable

using System.Collections.Generic;

namespace Shichen
{
    /// <summary>Reads shichen.v1.DateTexts.</summary>
    internal static class DateTextsMessage
    {
        public static DateTexts Read(ProtoReader reader)
        {
            var id = 0UL;
            var firstDay = 0L;
            var texts = new List<string>();
            while (reader.Next())
            {
                switch (reader.Field)
                {
                    case 1: id = reader.AsUInt64(); break;
                    case 2: firstDay = reader.AsInt64(long.MinValue, long.MaxValue); break;
                    case 3: texts.Add(reader.AsString()); break;
                }
            }

            return new DateTexts(id, firstDay, texts.ToArray());
        }
    }
}

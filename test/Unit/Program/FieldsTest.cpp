#include "ptxopt/Program/Units/RecordFields.h"

#include <gtest/gtest.h>

using namespace ptxopt;

namespace {

UnitRecord sample() {
  UnitRecord record{.id = "id", .name = std::string("not\xff text\0", 10), .ptx = {"a", ""}};
  record.images = {{true, "sm_90", 1}};
  record.host.emplace().vtables = {{.symbol = {"_ZTV1A"}, .words = {{-8}, {0, 0}}}};
  record.placeholders[~0ULL] = {HostValue::Kind::Unique, -3, {"f", "unit"}};
  record.deviceTypes.emplace().classes["B"] = {"A"};
  return record;
}

TEST(Fields, ComeBackAsTheyWere) {
  UnitRecord original = sample();
  std::optional<UnitRecord> read = unpackFields<UnitRecord>(packFields(original));
  ASSERT_TRUE(read);
  EXPECT_EQ(read->name, original.name);
  EXPECT_EQ(read->ptx, original.ptx);
  EXPECT_TRUE(read->images.at(0).isPtx);
  EXPECT_EQ(read->host->vtables.at(0).words, original.host->vtables[0].words);
  EXPECT_EQ(read->placeholders, original.placeholders);
  EXPECT_EQ(read->deviceTypes->classes, original.deviceTypes->classes);
}

struct Older {
  std::string id;
  int gone = 7;
};

void describeFields(Older &older, auto &&field) {
  field("id", older.id);
  field("gone", older.gone);
}

TEST(Fields, MayBeUnknownOrMissing) {
  std::optional<Older> read = unpackFields<Older>(packFields(sample()));
  ASSERT_TRUE(read);
  EXPECT_EQ(read->id, "id");
  EXPECT_EQ(read->gone, 7);
  EXPECT_FALSE(unpackFields<UnitRecord>(packFields(Older()))->host);
}

TEST(Fields, AreRefusedIfCutShortOrOfAnotherType) {
  std::string bytes = packFields(sample());
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_FALSE(unpackFields<UnitRecord>(bytes.substr(0, size))) << size;
  EXPECT_FALSE(unpackFields<UnitRecord>(packFields(std::map<std::string, int>{{"id", 1}})));
  EXPECT_FALSE(unpackFields<std::string>(packFields(1)));
}

} // namespace

CASE
  WHEN "flipper_length_mm" <= 206.5 AND "bill_length_mm" <= 42.35 THEN 'Adelie'
  WHEN "flipper_length_mm" <= 206.5 AND "bill_length_mm" > 42.35 AND "island" IN ('Biscoe', 'Torgersen') THEN 'Adelie'
  WHEN "flipper_length_mm" <= 206.5 AND "bill_length_mm" > 42.35 AND "island" = 'Dream' THEN 'Chinstrap'
  WHEN ("flipper_length_mm" > 206.5 OR "flipper_length_mm" IS NULL) AND "island" = 'Biscoe' THEN 'Gentoo'
  WHEN ("flipper_length_mm" > 206.5 OR "flipper_length_mm" IS NULL) AND "island" IN ('Dream', 'Torgersen') AND ("bill_length_mm" <= 46.55 OR "bill_length_mm" IS NULL) THEN 'Adelie'
  WHEN ("flipper_length_mm" > 206.5 OR "flipper_length_mm" IS NULL) AND "island" IN ('Dream', 'Torgersen') AND "bill_length_mm" > 46.55 THEN 'Chinstrap'
  WHEN ("flipper_length_mm" > 206.5 OR "flipper_length_mm" IS NULL) THEN 'Gentoo'
  WHEN "flipper_length_mm" <= 206.5 AND "bill_length_mm" > 42.35 THEN 'Chinstrap'
  ELSE 'Adelie'
END

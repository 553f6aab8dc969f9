title: Test
